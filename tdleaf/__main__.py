"""`python -m tdleaf`."""

from tdleaf.cli import main

main()
