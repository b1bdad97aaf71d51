"""Each suite generates design rows and scores one row. Nothing here does I/O."""
