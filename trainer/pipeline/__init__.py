"""From a snapshot of a detector's data to a judged checkpoint. None of it knows the database."""
