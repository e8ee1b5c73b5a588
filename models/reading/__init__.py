"""Read a table's columns by their types, for upload, training and scoring alike.

Where notation is in doubt, what the cells prove comes first, then what the request says, then
what earlier uploads settled. A cell that still has two readings is refused.
"""

from models.reading.reader import Reader

__all__ = ["Reader"]
