"""The forms in schema/java that a formula cannot say."""
