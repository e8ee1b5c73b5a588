"""Learns what is usual for each series, with no settings and no labels."""
