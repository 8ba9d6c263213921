"""2048: slide the tiles, and merge those that are alike."""
