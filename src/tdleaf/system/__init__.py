"""The machine and the installation: cores, memory, user folders and the code's version."""
