"""Turn the files that people bring into protobuf messages that know their places."""
