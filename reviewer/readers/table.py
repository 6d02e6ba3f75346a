"""Records with one sample each: the native format, and any table that can be mapped to it."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from reviewer.errors import ReviewerError
from reviewer.model.logs import ImportOptions, Log
from reviewer.model.samples import Attempt, Outcome, Setting
from reviewer.readers import nesting
from reviewer.readers.candidate import Candidate, Records
from reviewer.readers.columns import Columns, could_be, mapping_of
from reviewer.readers.files import no_samples
from reviewer.readers.messages import as_turns, as_work, prompt_text
from reviewer.readers.values import (
    Record,
    Verdicts,
    as_id,
    as_number,
    as_slot,
    as_text,
    describe_values,
    may_be_thousands,
)
from reviewer.text import listing

_ROWS_PEEKED = 50
_MANY_SAMPLES = 50
_NAMES = ("task", "sample", "run", "arm", "model", "cluster", "slice")
_MEASURES = frozenset(("temperature", "cost", "latency"))
_SETTINGS = frozenset(Setting._fields)
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("run", "arm", "cluster", "slice", "started_at", *Setting._fields), as_id),
    **dict.fromkeys(_MEASURES, lambda value: None if may_be_thousands(value) else as_number(value)),
    "sample": as_slot,
    "prompt": prompt_text,
    "output": as_work,
    "transcript": as_turns,
    "scorer_output": as_text,
    "expected": as_text,
    "error": lambda value: as_text(value or None),
}
_setting = lru_cache(maxsize=64)(Setting)


def read(file: Candidate, records: Records, options: ImportOptions, *, is_sought: bool) -> Log:
    """A file that was only found in a folder must show in its first rows that it is a log."""
    mapping = mapping_of(options)
    first = list(islice(records, 1))
    each = options.each or (_nested_samples(file, first[0][1], mapping) if first else None)
    records = chain(first, records)
    if each:
        records = _flattened(file, records, each)
    if not (first := list(islice(records, _ROWS_PEEKED))):
        raise no_samples(file)
    columns = Columns(file, mapping, each, [record for _, record in first])
    if is_sought:
        for _, record in first:
            columns.pick(record)
        columns.check_found()
    attempts = _Table(file, columns, options).attempts(chain(first, records))
    return file.log(attempts, file.notes, first=first[0][1])


def _flattened(file: Candidate, records: Records, each: str) -> Records:
    for line, record in records:
        yield from ((line, row) for row in nesting.flatten(record, each, f"{file}:{line}"))


def _nested_samples(file: Candidate, record: Record, mapping: dict[str, str]) -> str | None:
    """Find the list that holds the samples, where the records are not samples themselves."""
    if "passed" in mapping or (
        could_be("passed", record) and could_be("task", [*record, *mapping])
    ):
        return None
    paths = nesting.sample_lists(record)
    if len(paths) > 1:
        flags = " or ".join(f"--each {shlex.quote(path)}" for path in paths)
        raise ReviewerError(f"{file}: several lists could hold the samples. Say which: {flags}")
    file.notes += [f"Took the samples from each record's {path}." for path in paths]
    return next(iter(paths), None)


class _Table:
    def __init__(self, file: Candidate, columns: Columns, options: ImportOptions) -> None:
        self._file = file
        self._columns = columns
        self._verdicts = Verdicts(options.pass_at)

    def attempts(self, records: Records) -> Iterator[Attempt]:
        seen: Counter[str] = Counter()
        tasks: set[str] = set()
        is_typed_by_hand = not self._file.is_json
        for line, record in records:
            fields, rest = self._columns.pick(record)
            if is_typed_by_hand:  # spaces around a cell are no part of a name
                fields |= {n: fields[n].strip() for n in _NAMES if isinstance(fields.get(n), str)}
            if (task := as_id(fields.get("task"))) is None:
                raise self._no_task(line, record)
            if len(tasks) < 2:
                tasks.add(task)
            verdict = fields.get("passed")
            if (shown := str(verdict)) in seen or len(seen) < 100:
                seen[shown] += 1
            if (outcome := self._verdicts.read(verdict)) is None:
                raise self._not_a_verdict(line, verdict, seen, records)
            yield _attempt(task, outcome, line, fields, rest)
        self._columns.check_found()
        if len(tasks) == 1 and seen.total() > _MANY_SAMPLES:
            self._file.notes.append(
                f"Every row has the task {tasks.pop()!r}. If that names the whole benchmark, "
                f"give --map task=KEY; the keys are {self._columns.keys}."
            )
        self._file.notes += [*self._columns.notes(), *self._verdicts.notes()]

    def _no_task(self, line: int, record: Record) -> ReviewerError:
        key = self._columns.chosen.get("task")
        remedy = f"Give it a {key!r}, or name" if key else "Name"
        return ReviewerError(
            f"{self._file}:{line}: this row has no task. {remedy} the task's field with "
            f"--map task=KEY; the row's keys are {listing(record, 30) or 'none'}."
        )

    def _not_a_verdict(
        self, line: int, value: object, seen: Counter[str], rest: Records
    ) -> ReviewerError:
        for _, record in islice(rest, 10_000):
            seen[str(self._columns.pick(record)[0].get("passed"))] += 1
        return ReviewerError(
            f"{self._file}:{line}: {str(value)[:40]!r} in {self._columns.chosen['passed']!r} is "
            f"not plainly a verdict. Values seen: {describe_values(seen)}. Use true, false or a "
            "number, leave it empty for unscored, or name another field with --map passed=KEY."
        )


def _attempt(task: str, outcome: Outcome, line: int, fields: Record, rest: Record) -> Attempt:
    """Convert only the fields that are there: this runs once for every row."""
    if isinstance(rest.get("metadata"), dict):
        rest = rest.pop("metadata") | rest
    attempt = Attempt(task, outcome, metadata=rest, line=line)
    setting = {}
    for field, value in fields.items():
        if value is None or field not in _CONVERTERS:
            continue
        converted = _CONVERTERS[field](value)
        if converted is None and field in _MEASURES and as_id(value):
            rest[field] = value  # such as a temperature of "default": kept, but not guessed at
        elif field in _SETTINGS:
            setting[field] = converted
        elif field == "output":
            attempt.output, turns = converted
            attempt.transcript = attempt.transcript or turns
        elif converted or converted == 0:
            setattr(attempt, "slot" if field == "sample" else field, converted)
    attempt.setting = _setting(**setting)
    return attempt
