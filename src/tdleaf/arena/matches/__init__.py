"""A match: pairs of games between two players, which can be stopped and resumed."""
