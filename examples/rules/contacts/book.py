"""An address book."""

import sqlite3

from contacts.tables import SCHEMA


class Book:
    def __init__(self, path=":memory:"):
        self._db = sqlite3.connect(path)
        self._db.executescript(SCHEMA)

    def add(self, name, email):
        self._db.execute("INSERT INTO contacts (name, email) VALUES (?, ?)", (name, email))

    def names(self):
        return [name for (name,) in self._db.execute("SELECT name FROM contacts")]
