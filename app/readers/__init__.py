"""A request body becomes a table of cells, as received. `models` does the typing."""
