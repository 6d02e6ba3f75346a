"""Hashing the texts of an import."""

from collections.abc import Callable, Iterable, Sequence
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

    def keep(self, texts: Sequence[str | None]) -> Iterable[bytes | None]:
        """Return the hash of each text, or None for an empty one."""
        return [self._hash(text) for text in texts] if any(texts) else repeat(None)

    def keep_recurring(self, texts: Sequence[str]) -> Iterable[bytes | None]:
        """As `keep`, but quicker where few of the texts differ."""
        return _once_each(self._hash, texts)

    def keep_scorer_outputs(self, texts: Sequence[str]) -> Iterable[bytes | None]:
        """Keep a reworded text under the hash of its first wording, and in place of that."""
        return _once_each(self._hash_first_wording, texts)

    def _hash_first_wording(self, text: str) -> bytes | None:
        digest = self._hash(first := first_wording(text))
        if digest and first is not text:
            self.reworded[digest] = storable(text)
        return digest

    def _hash(self, text: str | None) -> bytes | None:
        if not text:
            return None
        try:
            body = text.encode()
        except UnicodeEncodeError:
            body = storable(text).encode()
        digest = sha256(body).digest()[:TEXT_HASH_SIZE]
        self._shelves[digest[0] * SHELVES >> 8][digest] = body
        self._size += len(body) + _BYTES_PER_TEXT
        if self._size >= _MOST_BYTES:
            self.pass_on()
        return digest

    def pass_on(self) -> None:
        if self._size:
            self._receive(self._shelves)
            self._shelves, self._size = [{} for _ in range(SHELVES)], 0


def _once_each(
    hash_of: Callable[[str], bytes | None], texts: Sequence[str]
) -> Iterable[bytes | None]:
    hashes = {text: hash_of(text) for text in dict.fromkeys(texts)}
    return map(hashes.__getitem__, texts)
