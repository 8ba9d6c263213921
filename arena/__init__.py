"""Playing games: the game loop, players, openings, UCI both ways, matches, Elo and suites."""
