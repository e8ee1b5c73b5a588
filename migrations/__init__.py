"""Alembic revisions, shipped in the wheel and applied at start."""
