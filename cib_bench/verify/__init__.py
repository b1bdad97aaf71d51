"""A submission and a frozen design in, scored rows out."""
