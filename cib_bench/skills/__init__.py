"""Where skills are, and what each says of itself."""
