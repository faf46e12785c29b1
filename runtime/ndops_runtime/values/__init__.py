"""Types, dtypes, specs, conversion and seeds."""
