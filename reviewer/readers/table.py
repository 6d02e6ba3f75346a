"""Records with one sample each: the native format, and any table that can be mapped to it."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from reviewer.errors import ReviewerError
from reviewer.model.logs import ImportOptions, Log
from reviewer.model.samples import Attempt, Outcome, Setting
from reviewer.readers.columns import Columns, parse_mapping
from reviewer.readers.files import LogFile
from reviewer.readers.nesting import flatten
from reviewer.readers.values import (
    Record,
    Verdicts,
    as_id,
    as_number,
    as_slot,
    as_text,
    describe_values,
)
from reviewer.text import listing, storable

Records = Iterator[tuple[int, Record]]


def read(file: LogFile, records: Records, options: ImportOptions) -> Log:
    if each := options.each:
        records = (
            (line, row)
            for line, record in records
            for row in flatten(record, each, f"{file}:{line}")
        )
    if (first := next(records, None)) is None:
        raise ReviewerError(f"{file} holds no samples. Check that the run wrote its results.")
    table = _Table(file, options)
    return Log(
        path=file.path,
        sha256=file.sha256,
        run=derived_run(file.stem, first[1]),
        run_is_derived=True,
        attempts=table.attempts(chain([first], records)),
        notes=table.notes,
    )


def derived_run(stem: str, first_record: object) -> str:
    """Name a run so that its file can grow, and another file of that name is another run."""
    digest = hashlib.sha256(json.dumps(first_record, sort_keys=True).encode()).hexdigest()
    return f"{storable(stem).replace('@', '-')}-{digest[:6]}"


class _Table:
    def __init__(self, file: LogFile, options: ImportOptions) -> None:
        self._file = file
        self._columns = Columns(parse_mapping(options.mapping), options.each)
        self._verdicts = Verdicts(options.pass_at)
        self.notes: list[str] = []

    def attempts(self, records: Records) -> Iterator[Attempt]:
        seen: Counter[str] = Counter()
        for line, record in records:
            fields, rest = self._columns.pick(record)
            if (task := as_id(fields.get("task"))) is None:
                raise self._no_task(line, record)
            verdict = fields.get("passed")
            if len(seen) < 100 or str(verdict) in seen:
                seen[str(verdict)] += 1
            if (outcome := self._verdicts.read(verdict)) is None:
                raise self._not_a_verdict(line, verdict, seen, records)
            yield _attempt(task, outcome, line, fields, rest)
        self._columns.check_found(self._file)
        self.notes += self._verdicts.notes()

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
        for _, (_, record) in zip(range(10_000), rest, strict=False):
            seen[str(self._columns.pick(record)[0].get("passed"))] += 1
        return ReviewerError(
            f"{self._file}:{line}: {str(value)[:40]!r} in {self._columns.chosen['passed']!r} is "
            f"not plainly a verdict. Values seen: {describe_values(seen)}. Use true, false or a "
            "number, leave it empty for unscored, or name another field with --map passed=KEY."
        )


def _attempt(task: str, outcome: Outcome, line: int, fields: Record, rest: Record) -> Attempt:
    get = fields.get

    def number(field: str) -> float | None:
        value = get(field)
        found = None if value is None else as_number(value)
        if found is None and as_id(value):
            rest[field] = value  # such as a temperature of "default": kept, but not guessed at
        return found

    return Attempt(
        task=task,
        outcome=outcome,
        run=as_id(get("run")),
        arm=as_id(get("arm")),
        slot=as_slot(get("sample")),
        prompt=as_text(get("prompt")),
        output=as_text(get("output")),
        scorer_output=as_text(get("scorer_output")),
        expected=as_text(get("expected")),
        error=as_text(get("error") or None) or None,
        setting=Setting(
            as_id(get("model")),
            number("temperature"),
            as_id(get("suite_hash")),
            as_id(get("scorer_hash")),
            as_id(get("library_commit")),
        ),
        cluster=as_id(get("cluster")),
        slice=as_id(get("slice")),
        started_at=as_id(get("started_at")),
        cost=number("cost"),
        latency=number("latency"),
        metadata=rest,
        line=line,
    )
