"""The counters behind the tables' ids."""

import sqlalchemy as sa

_SEQUENCE = "pg_get_serial_sequence(:table, 'id')"


def last(connection: sa.Connection, table: str) -> int:
    """The highest id that the table ever gave out."""
    if connection.dialect.name == "sqlite":
        query = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    else:
        query = f"SELECT pg_sequence_last_value(CAST({_SEQUENCE} AS regclass))"
    return connection.scalar(sa.text(query), {"table": table}) or 0


def raise_to(connection: sa.Connection, table: str, value: int) -> None:
    if value <= last(connection, table):
        return
    statements = [f"SELECT setval({_SEQUENCE}, :value)"]
    if connection.dialect.name == "sqlite":
        statements = [
            "DELETE FROM sqlite_sequence WHERE name = :table",
            "INSERT INTO sqlite_sequence (name, seq) VALUES (:table, :value)",
        ]
    for statement in statements:
        connection.execute(sa.text(statement), {"table": table, "value": value})


def reserve(connection: sa.Connection, table: str) -> int:
    """An id for a row that is inserted later."""
    if connection.dialect.name != "sqlite":
        return connection.execute(
            sa.text(f"SELECT nextval({_SEQUENCE})"), {"table": table}
        ).scalar_one()
    raise_to(connection, table, reserved := last(connection, table) + 1)
    return reserved
