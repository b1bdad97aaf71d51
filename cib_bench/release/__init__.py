"""Building and opening releases: frozen splits with their checksums."""
