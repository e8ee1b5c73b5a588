"""How good a version is, and whether traffic still looks like its training data."""
