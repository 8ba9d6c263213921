"""Playing games to measure strength: players, openings, matches and their statistics."""
