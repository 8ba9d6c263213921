"""A whole `Game` from a few plain functions: 2048, backgammon and users' own are made so."""
