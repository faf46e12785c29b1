"""SameDiff's FlatBuffers files. docs/files.md describes what ndops adds to them."""
