"""Placing a player on a fixed Elo scale, by games against its rungs. It knows no game."""
