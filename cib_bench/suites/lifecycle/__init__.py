"""The lifecycle suite: what state remains when a provider is withdrawn and its dependents clean up."""
