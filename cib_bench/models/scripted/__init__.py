"""A loopback server that plays the model, so that a real agent runs with no key and no network."""
