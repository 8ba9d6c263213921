"""Chess: its rules, features, file formats, pictures and training defaults."""
