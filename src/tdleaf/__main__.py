"""`python -m tdleaf`."""

from tdleaf.cli.main import main

main()
