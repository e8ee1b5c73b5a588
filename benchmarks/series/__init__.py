"""The time-series detector on public data."""
