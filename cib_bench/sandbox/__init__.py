"""Confines every process that can read a path which the model chose. It knows no agent."""
