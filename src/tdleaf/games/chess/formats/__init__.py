"""Users' chess files: PGN, EPD and opening books."""
