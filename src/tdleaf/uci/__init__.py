"""The Universal Chess Interface: our models as engines, and outside engines as players."""
