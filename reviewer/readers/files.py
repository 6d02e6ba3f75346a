"""A log's bytes."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from reviewer.errors import ReviewerError
from reviewer.readers import limits


class LogFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._raw: BinaryIO | None = None

    def __str__(self) -> str:
        return str(self.path)

    @property
    def stem(self) -> str:
        return self.path.stem

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") as self._raw:
                yield self._raw
        except OSError as error:
            raise ReviewerError(
                f"{self} cannot be read: {error.strerror}. Check the path."
            ) from error

    @property
    def share_read(self) -> float | None:
        """How far through the file its reader is, while that is known."""
        if self._raw is None or self._raw.closed:
            return None
        return self._raw.tell() / max(self.path.stat().st_size, 1)

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(4096)

    @cached_property
    def sha256(self) -> str:
        with self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def read(self) -> bytes:
        with self.open() as stream:
            data = stream.read(limits.LARGEST_DOCUMENT + 1)
        if len(data) > limits.LARGEST_DOCUMENT:
            raise limits.too_large(self, limits.LARGEST_DOCUMENT, "Save it as JSON Lines.")
        return data
