"""What training leaves behind, and what every kind of detector does with it."""
