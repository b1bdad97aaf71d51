"""A reader for each tool's own format. A JSON or YAML module has `fits(document)` and `read(document, sheet)`."""
