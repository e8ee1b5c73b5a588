"""A trained detector of time series."""
