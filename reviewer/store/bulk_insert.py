"""Inserting many rows quickly."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from reviewer.store.text_columns import TEXT_HASH_SIZE

ROWS_AT_ONCE = 4096
_MOST_VALUES = 32_766
"""What SQLite takes in one statement."""
_SIZES = (ROWS_AT_ONCE, 2048, 1024, 256, 64, 16, 4, 1)
"""Only a few statements, so that they stay compiled."""

Columns = Mapping[str, Sequence[Any]]
"""Rows, as the values of each column by its name. Each column holds one type, or None."""


def inserts(table: str, columns: Columns) -> Iterator[tuple[str, list[Any]]]:
    """Yield statements with their parameters, each of which inserts many rows.

    `sqlite3` looks for an adapter for every None and every `bytes` that it binds, which costs more
    than the insert. So empty columns are left out, and a column of hashes goes as one value.
    """
    total = max(map(len, columns.values()))
    hashes = {name: column for name, column in columns.items() if _holds_hashes(column)}
    others = {n: c for n, c in columns.items() if n not in hashes and not _is_empty(c)}
    width = len(others)
    values: list[Any] = [None] * (width * total)
    for index, column in enumerate(others.values()):
        values[index::width] = column
    done = 0
    for size in (size for size in _SIZES if size * width + len(hashes) <= _MOST_VALUES):
        while (end := done + size) <= total:
            joined = [b"".join(column[done:end]) for column in hashes.values()]
            sql = _statement(table, tuple(hashes), tuple(others), size)
            yield sql, joined + values[done * width : end * width]
            done = end


@lru_cache(maxsize=32)
def _statement(table: str, hashes: tuple[str, ...], others: tuple[str, ...], size: int) -> str:
    """The first column of the VALUES says where in the joined hashes a row's own start."""
    picked = [f"substr(?, column1, {TEXT_HASH_SIZE})"] * len(hashes)
    picked += (f"column{number}" for number in range(2, len(others) + 2))
    rows = (f"({row * TEXT_HASH_SIZE + 1}{', ?' * len(others)})" for row in range(size))
    return (
        f"INSERT INTO {table} ({', '.join(hashes + others)}) "
        f"SELECT {', '.join(picked)} FROM (VALUES {', '.join(rows)})"
    )


def _holds_hashes(column: Sequence[Any]) -> bool:
    is_bytes = bool(column) and isinstance(column[0], bytes) and all(column)
    return is_bytes and set(map(len, column)) == {TEXT_HASH_SIZE}


def _is_empty(column: Sequence[Any]) -> bool:
    return not column or (column[0] is None and column.count(None) == len(column))
