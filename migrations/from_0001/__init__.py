"""Converts the rows, labels and review finds of revision 0001, a detector at a time."""

from migrations.from_0001.conversion import convert

__all__ = ["convert"]
