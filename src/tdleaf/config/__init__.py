"""Settings: their schema, their sources, schedules, and the checks on them."""
