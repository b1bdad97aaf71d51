"""Measure whether coding agents obey conditional instructions, with proof."""
