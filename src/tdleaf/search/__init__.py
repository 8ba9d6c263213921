"""Alpha-beta search that returns its score and the leaf of its principal variation."""
