"""A model with no agent around it, for the single-turn suites: messages in, one reply out."""

PROVIDERS = ("mock", "openrouter", "openai")
FUNCTION = "function"
"""The backend of a run whose model is a Python function."""
