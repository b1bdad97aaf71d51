"""What the suites have in common in which a model gets messages and gives one reply."""
