"""Changes to what a detector holds: uploads, taking them back, and settings."""
