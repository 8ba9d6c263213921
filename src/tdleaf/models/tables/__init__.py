"""Tapered piece-square tables."""
