"""Model files. Each format takes or gives a plain Model."""
