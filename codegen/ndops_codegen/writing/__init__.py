"""Put generated files on disk without losing anything."""
