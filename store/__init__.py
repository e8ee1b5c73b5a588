"""Settings, tables, queries and the job queue. The caller of a query commits."""
