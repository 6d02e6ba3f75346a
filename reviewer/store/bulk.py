"""Inserting many rows quickly."""

from collections.abc import Sequence
from typing import Any

from reviewer.store.database import Database


def insert_rows(
    db: Database, into: str, names: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """Insert rows whose columns each hold one type, or None.

    `sqlite3` looks for an adapter for every None and every `bytes` that it binds, which costs more
    than the insert. So empty columns are left out, and bytes go as `bytearray`.
    """
    columns: dict[str, Sequence[Any]] = {}
    for name, values in zip(names, zip(*rows, strict=True), strict=False):
        if (nulls := values.count(None)) < len(values):
            is_bytes = not nulls and isinstance(values[0], bytes)
            columns[name] = list(map(bytearray, values)) if is_bytes else values
    if columns:
        sql = f"INSERT {into} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        db.connection.executemany(sql, zip(*columns.values(), strict=True))
