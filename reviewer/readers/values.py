"""What a value in a log means: as an id, a text, a number or a verdict."""

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from reviewer.core.errors import option
from reviewer.core.samples import Outcome
from reviewer.core.text import count, listing, one_line, shorten, storable

Record = dict[str, Any]

MISSING: Any = object()
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_WORDS = {
    word: outcome
    for outcome, words in {
        Outcome.PASS: "true t yes y pass passed success ok correct ✓ wahr vrai verdadero",
        Outcome.FAIL: "false f no n fail failed failure incorrect ✗ falsch faux falso",
        Outcome.UNSCORED: "unscored null none nan na n/a #n/a - inf -inf infinity -infinity",
    }.items()
    for word in words.split()
}
_BOOLEANS = {True: Outcome.PASS, False: Outcome.FAIL}


class JsonFloat(float):
    """A JSON number that remembers its spelling, so that the ids 1.1 and 1.10 stay apart."""

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __str__(self) -> str:
        return self.text


def dig(value: Any, path: str, default: Any = None) -> Any:
    """Follow a dotted path through objects and lists. A key that holds dots itself comes first."""
    if isinstance(value, dict) and path in value:
        return value[path]
    key, dot, rest = path.partition(".")
    if isinstance(value, dict) and key in value:
        return dig(value[key], rest, default)
    if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
        return dig(value[int(key)], rest, default) if dot else value[int(key)]
    return default


def as_id(value: Any) -> str | None:
    """Return a value as a name, or None if it is blank."""
    if isinstance(value, str):
        return None if not value.strip() else value if value.isascii() else storable(value)
    if value is None:
        return None
    if isinstance(value, dict | list | bool):
        return storable(json.dumps(value, ensure_ascii=False, sort_keys=True))
    return None if value != value else str(value)


def as_sample_number(value: Any) -> str | None:
    """Read a sample's number, which a spreadsheet may have turned into 3.0."""
    if type(value) is int:
        return str(value)
    slot = as_id(value)
    whole, dot, fraction = (slot or "").partition(".")
    return whole if dot and whole.isdecimal() and fraction == "0" else slot


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or value == {}:
        return ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    if isinstance(value, JsonFloat):
        return value.text
    return json.dumps(value, ensure_ascii=False, indent=2)


def as_number(value: Any) -> float | None:
    """Return a finite number, or None."""
    if isinstance(value, str):
        text = value.strip()
        digits = text.removesuffix("%").rstrip()
        if not _NUMBER.fullmatch(digits):
            return None
        value = float(digits.replace(",", ".")) / (1 if digits == text else 100)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if -1e300 < value < 1e300 and not math.isnan(value) else None


def as_object(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def digest(value: Any, length: int) -> str:
    """Return a short hash of a JSON value. Stored names of runs, arms and tasks depend on it."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def may_be_thousands(value: Any) -> bool:
    """Whether a comma may be a decimal point or a thousands separator, as in `1,234`."""
    return isinstance(value, str) and bool(re.fullmatch(r"[1-9]\d{0,2},\d{3}", value.strip()))


@dataclass
class UnusualScores:
    above_one: int = 0
    partial: int = 0
    minus_ones: int = 0
    other_negatives: int = 0


class VerdictReader:
    """Reads scores as outcomes, and counts the unusual ones for `notes`."""

    def __init__(self, pass_at: float | None, unusual: UnusualScores | None = None) -> None:
        self._pass_at = pass_at
        self._unusual = unusual or UnusualScores()

    def read(self, value: Any) -> Outcome | None:
        """Return a score's outcome, or None if the value is not clearly a verdict."""
        if value is True or value is False:
            return _BOOLEANS[value]
        if (score := as_number(value)) is not None:
            return self._judge(score, value)
        if value is None or isinstance(value, int | float):
            return Outcome.UNSCORED
        if not isinstance(value, str):
            return None
        word = value.strip().casefold()
        if not word or _NUMBER.fullmatch(word):  # a number here is too large to be finite
            return Outcome.UNSCORED
        return Outcome.FAIL if word.startswith("failed:") else _WORDS.get(word)

    def _judge(self, score: float, written: Any) -> Outcome | None:
        threshold = 1 if self._pass_at is None else self._pass_at
        if may_be_thousands(written) and score < threshold <= score * 1000:
            return None
        if score == -1 and score < threshold:
            self._unusual.minus_ones += 1
        elif score < 0:
            self._unusual.other_negatives += 1
        elif score > 1:
            self._unusual.above_one += 1
        elif 0 < score < 1:
            self._unusual.partial += 1
        return Outcome.PASS if score >= threshold else Outcome.FAIL

    def notes(self) -> list[str]:
        unusual = self._unusual
        kinds = {"above 1 passed": unusual.above_one, "of partial credit failed": unusual.partial}
        notes = [
            f"{count(found, 'score')} {kind}: a number passes at 1, or at {option('pass_at')}."
            for kind, found in kinds.items()
            if found and self._pass_at is None
        ]
        if unusual.minus_ones and not unusual.other_negatives:
            notes.append(
                f"{count(unusual.minus_ones, 'score')} of -1 failed, but -1 may mark an error of "
                "the scorer. An empty score would leave the sample unscored."
            )
        return notes


def short_list(names: Iterable[str], most: int = 20) -> str:
    """Join names from a log for a message, however many and however long they are."""
    return listing((shorten(one_line(name[:41]), 40) for name in names), most) or "none"


def describe_values(seen: Counter[str]) -> str:
    return listing(f"{shorten(value, 30)!r} ×{times}" for value, times in seen.most_common())
