"""Statistics over scored rows, and their rendering."""
