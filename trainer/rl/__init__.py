"""The papers' agents. Each paper has an environment and an update, in a file each."""
