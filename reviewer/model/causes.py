"""Which names mean the same cause."""

import unicodedata
from collections.abc import Iterable


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def cause_key(name: str) -> str:
    """Names that differ only in case or spacing are one name."""
    return tidy(name).casefold()


class CauseNames:
    """Maps any spelling of a cause to the one in use: the first that anybody recorded."""

    def __init__(self, spellings: Iterable[str] = ()) -> None:
        self._names: dict[str, str] = {}
        for name in spellings:
            self._names.setdefault(cause_key(name), name)

    def current(self, name: str) -> str:
        return self._names.get(cause_key(name), tidy(name))
