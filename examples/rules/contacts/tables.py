"""Written by `make migrate`."""

SCHEMA = """
CREATE TABLE contacts (
    name TEXT,
    email TEXT,
    id INTEGER PRIMARY KEY
);
"""
