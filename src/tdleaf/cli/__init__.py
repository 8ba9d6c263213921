"""The `tdleaf` command, and what it shows in the terminal."""
