"""From the results of games to Elo, intervals and sequential tests."""
