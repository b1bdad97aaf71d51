"""Processes and scratch folders."""
