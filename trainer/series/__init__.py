"""Trains the time-series detector: runs of points in, a graph and its state out."""
