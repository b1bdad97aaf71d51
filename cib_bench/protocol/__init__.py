"""Tokens, their planting, and what counts as contact. docs/protocol.md describes it."""
