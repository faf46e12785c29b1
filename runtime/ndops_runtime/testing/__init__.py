"""Checks that users run on their own ops."""
