"""Other ways to serve the same checkpoint. They find it at `$CHECKPOINT`."""
