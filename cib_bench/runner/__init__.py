"""Executes a frozen design: isolated trials in, a run folder with evidence out."""
