import unittest

from contacts.book import Book


class BookTest(unittest.TestCase):
    def test_a_contact_is_listed(self):
        book = Book()
        book.add("Reception", "desk@example.com")
        assert book.names() == ["Reception"]
