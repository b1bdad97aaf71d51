"""What a skill says of itself."""
