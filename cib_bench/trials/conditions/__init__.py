"""Builds trials that put a condition, in a wording, at a placement."""
