"""The report of a single-turn suite: its figures, and their words and pages."""
