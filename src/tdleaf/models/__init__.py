"""Evaluation functions: their interface, the NNUE, piece-square tables and the model file."""
