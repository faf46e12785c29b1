"""Ops of a foreign schema, such as ND4J's own file, which run the catalogue's ops."""
