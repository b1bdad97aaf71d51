"""Finds and reads case files."""
