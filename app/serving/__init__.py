"""Loaded checkpoints, their hot swap, and the scoring of requests and streams."""
