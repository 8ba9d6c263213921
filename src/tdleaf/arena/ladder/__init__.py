"""The chess rating scale: its frozen players and openings, and games against them."""
