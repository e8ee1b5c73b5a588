"""The background process that turns stored records into checkpoints."""
