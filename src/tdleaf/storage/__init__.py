"""Reading files within limits, and writing them without loss."""
