"""What the formulas of a schema need when they run, on arrays or in a graph."""
