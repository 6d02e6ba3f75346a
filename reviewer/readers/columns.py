"""Which column of a table holds which field of a sample."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import call, itemgetter
from typing import Any

from reviewer.core.errors import ReviewerError, option
from reviewer.core.logs import ImportOptions, map_option
from reviewer.core.samples import SAMPLE_ID
from reviewer.core.text import listing, shorten
from reviewer.readers.column_names import FIELDS, NAME_TIERS, NESTED_NAMES, normalised
from reviewer.readers.files import NotALogError
from reviewer.readers.messages import is_conversation
from reviewer.readers.table_rows import TableRows
from reviewer.readers.values import (
    MISSING,
    Record,
    VerdictReader,
    as_id,
    as_number,
    as_text,
    dig,
    short_list,
)

MOST_LAYOUTS = 1000
_TEXT_FIELDS = ("prompt", "output", "scorer_output", "expected", "error")
_ALL_NAMES = {name for tiers in NAME_TIERS.values() for tier in tiers for name in tier}


@dataclass(eq=False, slots=True)
class _RecordLayout:
    """How to read the records that have one list of keys."""

    getters: Mapping[str, Callable[[Record], Any]]
    """By field."""
    unused: list[str]


def is_known_name(name: str) -> bool:
    return normalised(name) in _ALL_NAMES


def has_column_for(field: str, names: Iterable[str]) -> bool:
    return any(normalised(name) in tier for name in names for tier in NAME_TIERS[field])


def is_own_sample_id(value: Any) -> bool:
    """Whether `reviewer export` wrote this id. With digits alone, it may be anyone's number."""
    is_shaped = isinstance(value, str) and SAMPLE_ID.fullmatch(value)
    return bool(is_shaped) and not value.replace(".", "").isdecimal()


def has_samples(names: Sequence[str]) -> bool:
    return has_column_for("task", names) and has_column_for("passed", names)


def check_distinct(names: Sequence[str], where: object) -> None:
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        raise ReviewerError(
            f"{where}: two columns are called {shorten(twice[0], 40)!r}. Rename one."
        )


def mapping_of(options: ImportOptions) -> dict[str, str]:
    mapping = {}
    for pair in options.mapping:
        field, _, key = (part.strip() for part in pair.partition("="))
        if field not in FIELDS or not key:
            raise ReviewerError(
                f"{option('map', pair)}: expected FIELD=KEY, where FIELD is one of "
                f"{', '.join(FIELDS)}."
            )
        if field in mapping:
            raise ReviewerError(
                f"{option('map')} names {field} twice. Join two keys as {field}=a+b."
            )
        mapping[field] = key
    return {"passed": options.scorer, **mapping} if options.scorer else mapping


class ColumnMapping:
    """The key of each field: the one that the user mapped, or else one with a known name."""

    def __init__(
        self,
        where: object,
        mapping: dict[str, str],
        each: str | None,
        first: Sequence[Record],
        own_keys: Container[str] = (),
    ) -> None:
        """`own_keys` are those that nested samples have themselves, and do not inherit."""
        self._where, self._own_keys = where, own_keys
        self._mapping = mapping
        self._prefix = f"{each}." if each else ""
        self._missing_keys = {part for key in mapping.values() for part in key.split("+")}
        self._layouts: dict[tuple[str, ...], _RecordLayout] = {}
        self._alternatives: dict[str, list[str]] = {}
        self._values: dict[str, list[Any]] = {}
        """Every column seen so far, with its first few values."""
        self.chosen = dict(mapping)
        self.telling_lines: list[int] = []
        """Those with a new list of keys. Only they can change how later records are read."""
        self._add_columns(first)

    @property
    def keys(self) -> str:
        return short_list(key for key in self._values if key not in NESTED_NAMES)

    def _add_columns(self, records: Sequence[Record]) -> None:
        for record in records:
            nested = {
                path: value for path in NESTED_NAMES if (value := dig(record, path)) is not None
            }
            for key, value in (record | nested).items():
                if len(values := self._values.setdefault(key, [])) < 200 and as_id(value):
                    values.append(value)
        for field in FIELDS:
            if field not in self._mapping and (found := self._candidates(field)):
                self._choose(field, found)

    def _candidates(self, field: str) -> list[str]:
        taken = {k for f, keys in self.chosen.items() if f != field for k in keys.split("+")}
        free = [key for key in self._values if key not in taken and self._can_hold(field, key)]
        if field == "passed" and any(map(self._is_own_verdict, free)):
            free = [key for key in free if key in self._own_keys]  # a run's `passed` is its total
        tiers = [
            [key for name in tier for key in free if normalised(key) == name]
            for tier in NAME_TIERS[field]
        ]
        if field == "task" and "passed" not in self._values:
            tiers = tiers[1:]  # outside the native format, `task` often names the whole benchmark
        if field == "passed" and tiers[1]:
            tiers[1] += [
                key for key in tiers[2] if normalised(key) != "status" and self._is_verdict(key)
            ]
        return next(filter(None, tiers), [])

    def _can_hold(self, field: str, key: str) -> bool:
        values = self._values[key]
        if field == "transcript":
            return any(map(is_conversation, values))
        if field == "passed" and normalised(key) == "status":  # "success" may only mean that it ran
            return any(str(value).strip().lower().startswith("pass") for value in values)
        if (
            field == "passed"
            and normalised(key) in ("result", "outcome")
            and has_column_for("expected", self._values)
        ):
            return self._is_verdict(key)  # beside an expected value, a number is the answer
        if field == "sample" and key == "sample_id" and any(map(is_own_sample_id, values)):
            return False
        if field in ("sample", "task", "model") and key != field:
            return not any(isinstance(value, dict | list) for value in values)
        return True

    def _is_own_verdict(self, key: str) -> bool:
        exact, usual, vague, *_ = NAME_TIERS["passed"]
        name = normalised(key)
        is_verdict = name in (*exact, *usual) or (name in vague and self._is_verdict(key))
        return key in self._own_keys and is_verdict and bool(self._values[key])

    def _is_verdict(self, key: str) -> bool:
        words = [
            value for value in self._values[key] if isinstance(value, bool) or str(value).isalpha()
        ]
        return len(words) == len(self._values[key]) > 0 and all(
            map(VerdictReader(None).read, words)
        )

    def _choose(self, field: str, found: list[str]) -> None:
        if field == "scorer_output" and normalised(found[0]) == "stderr":
            both = [key for key in self._values if normalised(key) == "stdout"] + found[:1]
            found = ["+".join(both), *found[1:]]
        if field == "passed" and {"total", "failed"} & set(map(normalised, self._values)):
            self._check_is_no_count(found[0])
        earlier = self.chosen.setdefault(field, found[0])
        self._alternatives[field] = [
            key for key in found if not set(key.split("+")) & set(earlier.split("+"))
        ]
        if self._alternatives[field] and field in ("task", "passed"):
            keys = [earlier, *self._alternatives[field]]
            flags = " or ".join(map_option(field, key) for key in keys)
            what = "the verdict" if field == "passed" else "the task"
            raise ReviewerError(
                f"{self._where}: {what} could be {' or '.join(keys)}. Say which: {flags}"
            )

    def _check_is_no_count(self, key: str) -> None:
        if any((as_number(value) or 0) > 1 for value in self._values[key]):
            raise ReviewerError(
                f"{self._where}: {key!r} seems to count tests, not to judge a sample. Name the "
                f"verdict's key with {map_option('passed')}. If it is {key!r} after all, also "
                f"give {option('pass_at', 'N')}."
            )

    def pick(self, batch: Sequence[tuple[int, Record]]) -> TableRows:
        """Sort the values of some records, each given with its line, by field."""
        lines, records = zip(*batch, strict=True)
        known = self._layouts.get
        layouts = [known(tuple(record)) or self._layout(line, record) for line, record in batch]
        distinct = set(layouts)
        columns = {}
        for field in self.chosen:
            getters = {each: each.getters.get(field, _nothing) for each in distinct}
            if len(distinct) == 1:
                columns[field] = list(map(getters[layouts[0]], records))
            else:
                columns[field] = list(map(call, map(getters.__getitem__, layouts), records))
        rests = [
            {key: record[key] for key in layout.unused} if layout.unused else {}
            for layout, record in zip(layouts, records, strict=True)
        ]
        return TableRows(lines, columns, rests, [layout.getters for layout in layouts])

    def _layout(self, line: int, record: Record) -> _RecordLayout:
        self.telling_lines.append(line)
        if len(self._layouts) > MOST_LAYOUTS:
            self._layouts.clear()
        if any(key not in self._values for key in record):
            self._add_columns([record])
        used = {part for key in self.chosen.values() for part in (key, *key.split("+"))}
        direct = {field: key for field, key in self.chosen.items() if key in record}
        self._missing_keys -= {part for key in direct.values() for part in key.split("+")}
        layout = self._layouts[tuple(record)] = _RecordLayout(
            {field: itemgetter(key) for field, key in direct.items()}
            | {f: self._getter(f, key) for f, key in self.chosen.items() if f not in direct},
            [key for key in record if key not in used],
        )
        return layout

    def _getter(self, field: str, key: str) -> Callable[[Record], Any]:
        parts = key.split("+")
        if len(parts) == 1:
            return lambda record: self._find(record, key)
        if field in _TEXT_FIELDS:
            return lambda r: "\n".join(filter(None, (as_text(self._find(r, p)) for p in parts)))
        return lambda record: _joined_ids([as_id(self._find(record, part)) for part in parts])

    def _find(self, record: Record, key: str) -> Any:
        for path in (key, key.removeprefix(self._prefix)):
            if (value := dig(record, path, MISSING)) is not MISSING:
                self._missing_keys.discard(key)
                return value
        return None

    def trust_keys(self) -> None:
        """Take it that every mapped key is there, as an earlier import of the same rows found."""
        self._missing_keys.clear()

    def check_found(self) -> None:
        """Refuse a table that lacks a mapped key, a task or a verdict. Call after the last row."""
        if self._missing_keys:
            missing = listing(map(repr, sorted(self._missing_keys)))
            raise NotALogError(
                self._where, f"no record has the key {missing}", f"The keys are {self.keys}."
            )
        for field, what in (("passed", "a verdict"), ("task", "a task")):
            if field not in self.chosen:
                remedy = f"Name its field with {map_option(field)}; the keys are {self.keys}."
                raise NotALogError(self._where, f"no record has {what}", remedy)

    def notes(self) -> list[str]:
        runs = {str(value).strip() for value in self._values.get(self.chosen.get("run", ""), ())}
        notes = self._choices()
        if len(runs) > 1 and all(map(str.isdecimal, runs)):
            remedy = f"If they are repeats, give {map_option('sample', 'run')}."
            notes.append(f"Each number under `run` became a run. {remedy}")
        return notes

    def _choices(self) -> list[str]:
        guessed = [
            f"{f}={key}" for f, key in self.chosen.items() if key != f and f not in self._mapping
        ]
        took = f"Took {', '.join(guessed)}; {map_option('FIELD')} changes that."
        notes = [took] if guessed else []
        return notes + [
            f"The {field} could also be {listing(keys)}: {map_option(field, keys[0])}"
            for field, keys in self._alternatives.items()
            if keys
        ]


def _joined_ids(ids: list[str | None]) -> str | None:
    return "/".join(part.strip() if part else "" for part in ids) if any(ids) else None


def _nothing(_: Record) -> None:
    return None
