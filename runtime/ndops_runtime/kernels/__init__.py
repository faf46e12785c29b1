"""Plain NumPy functions, one for each op of the catalogue, and the rules beside them."""
