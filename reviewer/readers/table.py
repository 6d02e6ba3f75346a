"""Records with one sample each: the native format, and any table that can be mapped to it."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import msgspec
from pydantic import ConfigDict, TypeAdapter, ValidationError

from reviewer.core.batches import batches
from reviewer.core.errors import ReviewerError, option
from reviewer.core.fault_text import may_report_faults, parse_faults
from reviewer.core.faults import AgentFault
from reviewer.core.logs import ImportOptions, Log, map_option
from reviewer.core.samples import SAMPLE_ID, Attempt
from reviewer.core.text import shorten
from reviewer.readers import first_messages, limits, nested_samples
from reviewer.readers.candidate import LogCandidate, Records
from reviewer.readers.columns import (
    MOST_LAYOUTS,
    ColumnMapping,
    has_column_for,
    is_own_sample_id,
    mapping_of,
)
from reviewer.readers.files import LinePlace, no_samples
from reviewer.readers.json_documents import JsonOutline
from reviewer.readers.messages import (
    unread_keys,
)
from reviewer.readers.repeat_checks import FirstRows, RepeatChecker, RepeatFindings
from reviewer.readers.table_rows import TableRows, as_attempts
from reviewer.readers.values import (
    Record,
    UnusualScores,
    VerdictReader,
    as_id,
    describe_values,
    short_list,
)

_ROWS_PEEKED = 50
_BYTES_PEEKED = 16 * limits.MEGABYTE
_MANY_SAMPLES = 50
_NAMES = ("task", "sample", "run", "arm", "model", "cluster", "slice")
_FAULTS = TypeAdapter(list[AgentFault], config=ConfigDict(defer_build=True))


class TableProgress(msgspec.Struct):
    """What reading a table has found out, so that rows added later can be read by themselves."""

    place: LinePlace | None = None
    """Where to go on from. The lines to repeat are those that the columns were chosen by."""
    last_line: int = 0
    verdicts: dict[str, int] = {}
    """The first that were seen, as they were spelled."""
    unusual_scores: UnusualScores = msgspec.field(default_factory=UnusualScores)
    repeats: RepeatFindings = msgspec.field(default_factory=RepeatFindings)
    tasks: set[str] = set()
    """The first two."""
    bulky: set[str] = set()
    left_out: set[str] = set()
    unread: set[str] = set()
    has_first_messages: bool = False
    """Set before the attempts are read, for a table that the first release imported."""
    has_lost_messages: bool = False

    def count(self, tasks: list[str], verdicts: list[object]) -> None:
        for task in tasks if len(self.tasks) < 2 else ():
            if len(self.tasks) < 2:
                self.tasks.add(task)
        for shown, times in Counter(map(str, verdicts)).items():
            if shown in self.verdicts or len(self.verdicts) < 100:
                self.verdicts[shown] = self.verdicts.get(shown, 0) + times


def read(
    file: LogCandidate,
    records: Records,
    options: ImportOptions,
    earlier: FirstRows,
    progress: TableProgress,
    *,
    is_in_folder: bool,
) -> Log:
    """Return a table's log, from where `progress` stands, and advance that as the log is read.

    A table found in a folder must look like a log in its first rows.
    """
    mapping = mapping_of(options)
    outer = _peek(records)
    each = options.each or _nested_samples(file, [record for _, record in outer], mapping)
    own_keys = nested_samples.own_keys(outer[0][1], each) if each and outer else ()
    records = chain(outer, records)
    if each:
        records = _flattened(file, records, each, progress.bulky)
    elif outer and isinstance(outline := outer[0][1], JsonOutline):
        outline.fill(limits.LARGEST_SAMPLE)
    if not (first := _peek(records)):
        raise no_samples(file)
    choose_columns = partial(ColumnMapping, file, mapping, each, [record for _, record in first])
    columns = choose_columns(own_keys)
    if is_in_folder:
        columns.pick(first)
        columns.check_found()
    # In a table with fewer rows than are peeked at, the next row may yet change the columns.
    is_settled = len(outer) == len(first) == _ROWS_PEEKED
    peeked = range(1, max(outer[-1][0], first[-1][0]) + 1) if is_settled else None

    def attempts() -> Iterator[list[Attempt]]:
        kept = choose_columns() if own_keys and progress.has_first_messages else columns
        if (old := kept.chosen.get("passed")) != (own := columns.chosen.get("passed")):
            file.notes.append(
                f"The verdicts of {file} were read from {old!r}, which its samples only inherit, "
                f"as at its first import. To read their own, add {option('each', each)} "
                f"{map_option('passed', str(own))} {option('replace', True)}, "
                "which makes decisions stale."
            )
        reader = _TableReader(file, kept, options, earlier, progress)
        yield from reader.attempts(chain(first, records), peeked)

    return file.log(chain.from_iterable(attempts()), file.notes, first=first[0][1])


def _peek(records: Records) -> list[tuple[int, Record]]:
    """Take the first records: fewer if they are huge, but two where there are two."""
    first, size = [], 0
    for line, record in islice(records, _ROWS_PEEKED):
        first.append((line, record))
        size += len(repr(record))
        if size > _BYTES_PEEKED and len(first) > 1:
            break
    return first


def _flattened(file: LogCandidate, records: Records, each: str, bulky: set[str]) -> Records:
    for line, record in records:
        yield from (
            (line, row) for row in nested_samples.flatten(record, each, f"{file}:{line}", bulky)
        )


def _nested_samples(file: LogCandidate, first: list[Record], mapping: dict[str, str]) -> str | None:
    """Find the list that holds the samples, where the records are not samples themselves."""
    if "passed" in mapping or not first:
        return None
    if has_column_for("passed", first[0]) and has_column_for("task", [*first[0], *mapping]):
        file.notes += nested_samples.unread_samples(first[0])
        return None
    return nested_samples.find_samples(file, first, file.notes)


class _TableReader:
    def __init__(
        self,
        file: LogCandidate,
        columns: ColumnMapping,
        options: ImportOptions,
        earlier: FirstRows,
        progress: TableProgress,
    ) -> None:
        self._file = file
        self._columns = columns
        self._progress = progress
        self._verdicts = VerdictReader(options.pass_at, progress.unusual_scores)
        self._repeats = RepeatChecker(file, columns, options, earlier, progress.repeats)

    def attempts(self, records: Records, peeked: range | None) -> Iterator[list[Attempt]]:
        """Yield the new rows as attempts, many at a time, and add the file's notes."""
        progress, columns = self._progress, self._columns
        if progress.place:
            columns.trust_keys()
        last_stored = progress.last_line
        for batch in batches(records):
            if stored := bisect_right(batch, last_stored, key=itemgetter(0)):
                columns.pick(batch[:stored])
            if new := batch[stored:]:
                yield self._attempts(new, records)
                progress.last_line = new[-1][0]
        columns.check_found()
        self._file.notes += self._notes()
        progress.place = None
        if (end := self._file.read_to) and peeked and len(columns.telling_lines) <= MOST_LAYOUTS:
            lines = frozenset(n for n in (*peeked, *columns.telling_lines) if n <= end.line)
            progress.place = end._replace(lines_to_repeat=lines)

    def _attempts(self, batch: list[tuple[int, Record]], later: Records) -> list[Attempt]:
        progress, rows = self._progress, self._columns.pick(batch)
        if not self._file.is_json:  # spaces around a cell are no part of a name
            for field in rows.columns.keys() & _NAMES:
                rows.columns[field] = rows.converted(field, _stripped)
        tasks = rows.converted("task", as_id)
        outcomes: list[Any] = list(map(self._verdicts.read, rows.column("passed")))
        if None in tasks or None in outcomes:
            raise self._first_fault(batch, tasks, outcomes, later)
        progress.count(tasks, rows.column("passed"))
        self._leave_out(rows)
        exported = [
            self._pop_exported(rows, index) if "sample_id" in rest else ()
            for index, rest in enumerate(rows.rests)
        ]
        attempts = as_attempts(rows, tasks, outcomes)
        for index, attempt in enumerate(attempts) if progress.has_first_messages else ():
            progress.has_lost_messages |= first_messages.restore(attempt, rows.fields(index))
        for attempt, rest, faults in zip(attempts, rows.rests, exported, strict=True):
            if may_report_faults(attempt.scorer_output):
                attempt.faults = faults or parse_faults(attempt.scorer_output, attempt.transcript)
            self._repeats.add(attempt, rest)
        return attempts

    def _leave_out(self, rows: TableRows) -> None:
        """Take the bulky keys out of the rows. Note them, and what goes unread of replies."""
        progress = self._progress
        for rest in rows.rests if progress.bulky else ():
            for key in progress.bulky & rest.keys():
                progress.left_out.add(key)
                del rest[key]
        for field in ("output", "transcript"):
            for work in rows.columns.get(field, ()):
                if work and type(work) is not str:
                    progress.unread.update(unread_keys(work))

    def _notes(self) -> list[str]:
        progress, notes = self._progress, self._repeats.finish()
        if progress.has_lost_messages:
            notes.append(
                f"The messages of {self._file} were read as at its first import, so that decisions "
                f"hold. To read more of them, import it with a new {option('run')}."
            )
        if left_out := progress.left_out:
            notes.append(
                f"Left out {short_list(sorted(left_out))}: too large to copy into every sample."
            )
        if progress.unread:
            notes.append(f"Left out of the replies: {short_list(sorted(progress.unread))}.")
        if len(progress.tasks) == 1 and sum(progress.verdicts.values()) > _MANY_SAMPLES:
            notes.append(
                f"Every row has the task {shorten(min(progress.tasks), 60)!r}. If that names "
                f"the whole benchmark, give {map_option('task')}; "
                f"the keys are {self._columns.keys}."
            )
        return [*notes, *self._columns.notes(), *self._verdicts.notes()]

    def _pop_exported(self, rows: TableRows, index: int) -> list[AgentFault]:
        """Take our own id and faults out of a row of `reviewer export`. Return the faults."""
        line, rest = rows.lines[index], rows.rests[index]
        has_our_columns = "scorer_hash" in rows.columns and SAMPLE_ID.fullmatch(
            str(rest["sample_id"])
        )
        if not has_our_columns and not is_own_sample_id(rest["sample_id"]):
            return []
        del rest["sample_id"]
        try:
            faults = rest.pop("faults", None)
            return _FAULTS.validate_python(faults) if faults else []
        except ValidationError as error:
            raise ReviewerError(
                f"{self._file}:{line}: `faults` is not as it was exported. Delete that field."
            ) from error

    def _first_fault(
        self, batch: list[tuple[int, Record]], tasks: list[Any], outcomes: list[Any], later: Records
    ) -> ReviewerError:
        index = min(column.index(None) for column in (tasks, outcomes) if None in column)
        if tasks[index] is None:
            return self._no_task(*batch[index])
        seen = Counter(self._progress.verdicts)
        for each in batches(islice(chain(batch, later), index + 1 + 10_000)):
            seen.update(map(str, self._columns.pick(each).column("passed")))
        return self._not_a_verdict(
            batch[index], self._columns.pick([batch[index]]).column("passed")[0], seen
        )

    def _no_task(self, line: int, record: Record) -> ReviewerError:
        key = self._columns.chosen.get("task")
        remedy = f"Give it a {key!r}, or name" if key else "Name"
        return ReviewerError(
            f"{self._file}:{line}: this row has no task. {remedy} the task's field with "
            f"{map_option('task')}; the row's keys are {short_list(record)}."
        )

    def _not_a_verdict(
        self, row: tuple[int, Record], value: object, seen: Counter[str]
    ) -> ReviewerError:
        return ReviewerError(
            f"{self._file}:{row[0]}: {str(value)[:40]!r} in {self._columns.chosen['passed']!r} is "
            f"not clearly a verdict. Values seen: {describe_values(seen)}. Use true, false or a "
            "number, leave it empty for unscored, or name another field with "
            f"{map_option('passed')}."
        )


def _stripped(value: object) -> object:
    return value.strip() if isinstance(value, str) else value
