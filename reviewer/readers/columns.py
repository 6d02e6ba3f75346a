"""Which column of a table holds which field of a sample."""

from collections.abc import Callable, Iterable
from operator import methodcaller
from typing import Any

from reviewer.errors import ReviewerError
from reviewer.readers.values import MISSING, Record, as_id, as_text, dig
from reviewer.text import listing

FIELDS = (
    *("task", "passed", "sample", "run", "arm", "model", "temperature"),
    *("prompt", "output", "scorer_output", "expected", "error"),
    *("suite_hash", "scorer_hash", "library_commit", "cluster", "slice"),
    *("started_at", "cost", "latency"),
)
_TEXT_FIELDS = ("prompt", "output", "scorer_output", "expected", "error")


def parse_mapping(pairs: Iterable[str]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        field, _, key = (part.strip() for part in pair.partition("="))
        if field not in FIELDS or not key:
            raise ReviewerError(
                f"--map {pair}: expected FIELD=KEY, where FIELD is one of {', '.join(FIELDS)}."
            )
        if field in mapping:
            raise ReviewerError(f"--map names {field} twice. Join two keys as {field}=a+b.")
        mapping[field] = key
    return mapping


class Columns:
    """Takes the keys that `--map` names, and each other field from the column of its own name."""

    def __init__(self, mapping: dict[str, str], each: str | None) -> None:
        self._mapping = mapping
        self._prefix = f"{each}." if each else ""
        self.keys: dict[str, None] = {}
        """Every column met so far."""
        self.chosen = dict(mapping)
        self._unfound = {part for key in mapping.values() for part in key.split("+")}
        self._plans: dict[tuple[str, ...], _Plan] = {}

    def pick(self, record: Record) -> tuple[Record, Record]:
        """Return a record's fields, and the rest of it."""
        shape = tuple(record)
        if shape not in self._plans:
            if len(self._plans) > 1000:
                self._plans.clear()
            self._plans[shape] = self._plan(shape)
        getters, rest = self._plans[shape]
        return {field: get(record) for field, get in getters}, {key: record[key] for key in rest}

    def _plan(self, shape: tuple[str, ...]) -> "_Plan":
        self.keys |= dict.fromkeys(shape)
        taken = set(self._mapping.values())
        self.chosen |= {
            f: f for f in FIELDS if f in shape and f not in self.chosen | dict.fromkeys(taken)
        }
        getters = [(field, self._getter(field, key, shape)) for field, key in self.chosen.items()]
        return getters, [key for key in shape if key not in self.chosen.values()]

    def _getter(self, field: str, key: str, shape: tuple[str, ...]) -> Callable[[Record], Any]:
        if key in shape or field not in self._mapping:
            self._unfound -= set(key.split("+"))
            return methodcaller("get", key)
        parts = key.split("+")
        if len(parts) == 1:
            return lambda record: self._find(record, key)
        if field in _TEXT_FIELDS:
            return lambda r: "\n".join(filter(None, (as_text(self._find(r, p)) for p in parts)))
        return lambda record: _joined_ids([as_id(self._find(record, part)) for part in parts])

    def _find(self, record: Record, key: str) -> Any:
        for path in (key, key.removeprefix(self._prefix)):
            if (value := dig(record, path, MISSING)) is not MISSING:
                self._unfound.discard(key)
                return value
        return None

    def check_found(self, where: object) -> None:
        """Call after the last record."""
        if self._unfound:
            raise ReviewerError(
                f"{where}: no record has the key {listing(map(repr, sorted(self._unfound)))} that "
                f"--map names. The keys are {listing(self.keys, 30)}."
            )
        if "passed" not in self.chosen:
            raise ReviewerError(
                f"{where}: no record has a verdict. Name its field with --map passed=KEY; "
                f"the keys are {listing(self.keys, 30)}."
            )


_Plan = tuple[list[tuple[str, Callable[[Record], Any]]], list[str]]


def _joined_ids(ids: list[str | None]) -> str | None:
    return "/".join(part or "" for part in ids) if any(ids) else None
