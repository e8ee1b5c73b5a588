"""A trained detector of records."""
