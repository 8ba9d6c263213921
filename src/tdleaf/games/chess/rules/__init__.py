"""The rules of chess, compiled: bitboards, move generation and the end of the game."""
