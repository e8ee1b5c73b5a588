"""What a detector's stored rows and its label log amount to. None of it knows the database."""
