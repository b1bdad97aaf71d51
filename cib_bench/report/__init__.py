"""`View`, and its renderers for the console, Markdown and HTML."""
