"""Trials of an agent: their events, the scorer, and the report of any run. docs/protocol.md gives the rules."""
