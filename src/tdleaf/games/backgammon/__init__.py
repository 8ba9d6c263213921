"""Cubeless backgammon, with gammons and backgammons."""
