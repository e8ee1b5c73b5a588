"""Cells as they were received, and how they are read as numbers, times and categories."""
