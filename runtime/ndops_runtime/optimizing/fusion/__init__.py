"""Fuse chains of ops into regions, which run in blocks that fit the cache."""
