"""An import's texts, waiting in a temporary table to enter the database.

Hashes are random, so a transaction that adds texts as they come rewrites the whole index of
`texts`. They therefore wait on shelves, by the start of their hash. One shelf touches only its
own part of the index, and keeps the order of the log.

Texts travel joined, and SQLite cuts them apart. A thread waits for Python's lock after every
statement, so a few long statements take far less time than many short ones.
"""

from collections import deque
from collections.abc import Sequence
from itertools import accumulate, chain, count
from typing import NamedTuple

import msgspec

from reviewer.store.database import Database
from reviewer.store.text_batch import SHELVES, Shelf
from reviewer.store.text_columns import TEXT_HASH_SIZE

_TEMPORARY = (
    "CREATE TEMP TABLE text_packs (id INTEGER PRIMARY KEY, texts, sizes)",
    f"""
    CREATE TEMP TRIGGER unpack_texts BEFORE DELETE ON text_packs BEGIN
        INSERT OR IGNORE INTO texts
        SELECT substr(old.texts, key, {TEXT_HASH_SIZE}),
               CAST(substr(old.texts, key + {TEXT_HASH_SIZE}, value - {TEXT_HASH_SIZE}) AS TEXT)
        FROM json_each(old.sizes);
    END
    """,
)


class TextPack(NamedTuple):
    texts: bytes
    """Joined, each after its hash."""
    sizes: str
    """A JSON object with the size of each, hash included, under its place in `texts`."""

    @classmethod
    def of(cls, shelf: Shelf) -> "TextPack":
        sizes = [TEXT_HASH_SIZE + len(body) for body in shelf.values()]
        places = dict(zip(accumulate(sizes, initial=1), sizes, strict=False))
        texts = b"".join(chain.from_iterable(shelf.items()))
        return cls(texts, msgspec.json.encode(places).decode())

    @property
    def size(self) -> int:
        return len(self.texts) + len(self.sizes)


class WaitingTexts:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._ids = count(1)
        self._shelves: list[deque[tuple[int, int]]] = [deque() for _ in range(SHELVES)]
        """The id and the size of each pack of texts."""
        self.size = 0
        """In bytes."""
        for statement in _TEMPORARY:
            db.execute(statement)

    def add(self, packs: Sequence[TextPack]) -> None:
        """Take a pack for each shelf."""
        values: list[object] = []
        for shelf, pack in zip(self._shelves, packs, strict=True):
            if pack.texts:
                pack_id = next(self._ids)
                shelf.append((pack_id, pack.size))
                self.size += pack.size
                values += (pack_id, *pack)
        marks = ", ".join("(?, ?, ?)" for pack in packs if pack.texts)
        self._db.execute(f"INSERT INTO text_packs VALUES {marks}", values)

    def take(self, most_bytes: float) -> list[list[int]]:
        """Choose packs to `move`, shelf by shelf and the fullest first."""
        taken, wanted = [], max(self.size - most_bytes, 0)
        for shelf in sorted(self._shelves, key=lambda packs: -sum(size for _, size in packs)):
            ids = []
            while shelf and self.size > wanted:
                pack_id, size = shelf.popleft()
                ids.append(pack_id)
                self.size -= size
            taken.append(ids)
        return [ids for ids in taken if ids]

    def move(self, taken: list[list[int]]) -> None:
        for ids in taken:
            sql = "DELETE FROM text_packs WHERE id IN (SELECT value FROM json_each(?))"
            self._db.execute(sql, [str(ids)])
