"""A detector's uploaded, streamed and kept rows, in chunks that are sorted by key and time."""
