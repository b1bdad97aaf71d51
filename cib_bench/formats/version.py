"""The version of the software. Stored formats and data releases carry versions of their own."""

__version__ = "0.1.0"
