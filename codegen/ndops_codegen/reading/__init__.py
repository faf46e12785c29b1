"""Parse schema files into messages that remember the line and column of each field."""
