"""Claude Code: how it is set up for a trial, and how its records are read."""
