"""Hashing the texts of an import."""

from collections.abc import Callable, Iterable
from hashlib import sha256
from itertools import repeat

from reviewer.core.first_wording import first_wording
from reviewer.core.text import storable
from reviewer.store.text_columns import TEXT_HASH_SIZE

_MOST_BYTES = 2_000_000
_BYTES_PER_TEXT = 100
"""What Python needs for each, besides the text."""
SHELVES = 16
Shelf = dict[bytes, bytes]
"""Texts in UTF-8 by their hashes, which all start alike."""


class TextBatch:
    """Collects distinct texts, each under its hash, and hands them on when they grow large."""

    def __init__(self, receive: Callable[[list[Shelf]], None]) -> None:
        self._receive = receive
        self._shelves: list[Shelf] = [{} for _ in range(SHELVES)]
        self._size = 0
        self.reworded: dict[bytes, str] = {}
        """What is to be shown in place of some of them."""

    def keep(self, texts: list[str]) -> Iterable[bytes | None]:
        """Return the hash of each text, or None for an empty one."""
        return map(self._hashes(texts).get, texts) if any(texts) else repeat(None)

    def keep_scorer_outputs(self, texts: list[str]) -> Iterable[bytes | None]:
        """Keep a reworded text under the hash of its first wording, and in place of that."""
        firsts = {text: first_wording(text) for text in dict.fromkeys(texts)}
        hashes = self._hashes(firsts.values())
        for text, first in firsts.items():
            if first is not text:
                self.reworded[hashes[first]] = storable(text)
        return map(hashes.get, map(firsts.__getitem__, texts))

    def _hashes(self, texts: Iterable[str]) -> dict[str, bytes]:
        hashes = dict.fromkeys(filter(None, texts), b"")
        for text in hashes:
            try:
                body = text.encode()
            except UnicodeEncodeError:
                body = storable(text).encode()
            digest = hashes[text] = sha256(body).digest()[:TEXT_HASH_SIZE]
            self._shelves[digest[0] * SHELVES >> 8][digest] = body
            self._size += len(body) + _BYTES_PER_TEXT
            if self._size >= _MOST_BYTES:
                self.pass_on()
        return hashes

    def pass_on(self) -> None:
        if self._size:
            self._receive(self._shelves)
            self._shelves, self._size = [{} for _ in range(SHELVES)], 0
