"""Turn the model into the text of Python and Markdown files."""
