"""The database itself: connections, tables, migration, backup and the work queue."""
