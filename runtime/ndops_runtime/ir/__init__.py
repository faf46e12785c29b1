"""A graph's structure: Variables, nodes, blocks, control flow, and the edits that change them."""
