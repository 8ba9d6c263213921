"""What training needs from a game, and chess, which provides it."""
