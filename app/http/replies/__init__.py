"""Replies that are built without pydantic, for speed or as files."""
