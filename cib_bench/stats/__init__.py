"""Intervals, rates and power."""
