"""Users' own code: which of it may run, and whose fault an error is."""
