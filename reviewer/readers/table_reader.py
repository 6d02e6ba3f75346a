"""Reading a table's rows once its columns are chosen, and noting what the user should know."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

import msgspec
from pydantic import ConfigDict, TypeAdapter, ValidationError

from reviewer.core.attempt_columns import AttemptColumns
from reviewer.core.batches import batches
from reviewer.core.errors import ReviewerError, option
from reviewer.core.fault_text import may_report_faults, parse_faults
from reviewer.core.faults import AgentFault
from reviewer.core.logs import ImportOptions, map_option
from reviewer.core.samples import SAMPLE_ID, Outcome
from reviewer.core.text import shorten
from reviewer.readers import first_messages
from reviewer.readers.candidate import LogCandidate, Records
from reviewer.readers.columns import MOST_LAYOUTS, ColumnMapping, is_own_sample_id
from reviewer.readers.files import LinePlace
from reviewer.readers.messages import unread_keys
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

_MANY_SAMPLES = 50
_MOST_SPELLINGS = 100
_ROWS_AFTER_FAULT = 10_000
"""How far to read on, to list the values in a column of verdicts."""
_NAMES = ("task", "sample", "run", "arm", "model", "cluster", "slice")
_FAULTS = TypeAdapter(list[AgentFault], config=ConfigDict(defer_build=True))
_Batch = list[tuple[int, Record]]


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

    def note_tasks(self, tasks: list[str]) -> None:
        for task in tasks:
            if len(self.tasks) == 2:
                return
            self.tasks.add(task)

    def count_verdicts(self, verdicts: list[object]) -> None:
        for shown, times in Counter(map(str, verdicts)).items():
            if shown in self.verdicts or len(self.verdicts) < _MOST_SPELLINGS:
                self.verdicts[shown] = self.verdicts.get(shown, 0) + times


class TableReader:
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

    def attempts(self, records: Records, peeked: range | None) -> Iterator[AttemptColumns]:
        """Yield the new rows as attempts, many at a time, and add the file's notes."""
        progress, columns = self._progress, self._columns
        if progress.place:
            columns.trust_keys()
        unread = self._new_batches(records)
        for batch, bulky in unread:
            rows = columns.pick(batch)
            tasks, outcomes = self._tasks_and_outcomes(batch, rows, (each for each, _ in unread))
            self._leave_out(rows, bulky)
            yield self._attempts(rows, tasks, outcomes)
            progress.last_line = rows.lines[-1]
        columns.check_found()
        self._file.notes += self._notes()
        progress.place = None
        if (end := self._file.read_to) and peeked and len(columns.telling_lines) <= MOST_LAYOUTS:
            lines = frozenset(n for n in (*peeked, *columns.telling_lines) if n <= end.line)
            progress.place = end._replace(lines_to_repeat=lines)

    def _new_batches(self, records: Records) -> Iterator[tuple[_Batch, frozenset[str]]]:
        """Yield the rows that are not yet stored, with the keys that were bulky as they came."""
        last_stored, growing = self._progress.last_line, self._progress.bulky
        for bulky, alike in groupby(records, lambda _: frozenset(growing)):
            for batch in batches(alike):
                if stored := bisect_right(batch, last_stored, key=itemgetter(0)):
                    self._columns.pick(batch[:stored])  # they may have chosen a column
                if new := batch[stored:]:
                    yield new, bulky

    def _tasks_and_outcomes(
        self, batch: _Batch, rows: TableRows, later: Iterable[_Batch]
    ) -> tuple[list[str], list[Outcome]]:
        """Refuse the first row that lacks a task or a clear verdict."""
        if not self._file.is_json:  # spaces around a cell are no part of a name
            for field in rows.columns.keys() & _NAMES:
                rows.columns[field] = rows.converted(field, _stripped)
        tasks, verdicts = rows.converted("task", as_id), rows.column("passed")
        outcomes: list[Any] = list(map(self._verdicts.read, verdicts))
        if lacking := [column.index(None) for column in (tasks, outcomes) if None in column]:
            index = min(lacking)
            if tasks[index] is None:
                raise self._no_task(*batch[index])
            self._progress.count_verdicts(verdicts[: index + 1])
            after = chain(verdicts[index + 1 :], self._verdicts_in(later))
            raise self._not_a_verdict(rows.lines[index], verdicts[index], after)
        self._progress.note_tasks(tasks)
        self._progress.count_verdicts(verdicts)
        return tasks, outcomes

    def _verdicts_in(self, later: Iterable[_Batch]) -> Iterator[object]:
        for batch in later:
            yield from self._columns.pick(batch).column("passed")

    def _leave_out(self, rows: TableRows, bulky: frozenset[str]) -> None:
        """Take the bulky keys out of the rows. Note them, and what goes unread of replies."""
        for key in bulky:
            for rest in rows.rests:
                if key in rest:
                    self._progress.left_out.add(key)
                    del rest[key]
        for field in ("output", "transcript"):
            for work in rows.columns.get(field, ()):
                if work and type(work) is not str:
                    self._progress.unread.update(unread_keys(work))

    def _attempts(
        self, rows: TableRows, tasks: list[str], outcomes: list[Outcome]
    ) -> AttemptColumns:
        exported = {
            index: self._pop_exported(rows, index)
            for index, rest in enumerate(rows.rests)
            if "sample_id" in rest
        }
        batch = as_attempts(rows, tasks, outcomes)
        if self._progress.has_first_messages:
            batch = self._with_first_messages(batch, rows)
        self._repeats.add(batch, rows.rests)
        faults: list[Sequence[AgentFault]] = [()] * len(tasks)
        for index, said in enumerate(batch.scorer_output):
            if may_report_faults(said):
                faults[index] = exported.get(index) or parse_faults(said, batch.transcript[index])
        return batch._replace(faults=faults)

    def _with_first_messages(self, batch: AttemptColumns, rows: TableRows) -> AttemptColumns:
        attempts = list(batch.attempts())
        for index, attempt in enumerate(attempts):
            self._progress.has_lost_messages |= first_messages.restore(attempt, rows.fields(index))
        return AttemptColumns.of(attempts)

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
        is_shaped = SAMPLE_ID.fullmatch(str(rest["sample_id"]))
        has_our_columns = is_shaped and "scorer_hash" in rows.fields(index)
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

    def _no_task(self, line: int, record: Record) -> ReviewerError:
        key = self._columns.chosen.get("task")
        remedy = f"Give it a {key!r}, or name" if key else "Name"
        return ReviewerError(
            f"{self._file}:{line}: this row has no task. {remedy} the task's field with "
            f"{map_option('task')}; the row's keys are {short_list(record)}."
        )

    def _not_a_verdict(self, line: int, value: object, after: Iterable[object]) -> ReviewerError:
        seen = Counter(self._progress.verdicts)
        seen.update(map(str, islice(after, _ROWS_AFTER_FAULT)))
        return ReviewerError(
            f"{self._file}:{line}: {str(value)[:40]!r} in {self._columns.chosen['passed']!r} is "
            f"not clearly a verdict. Values seen: {describe_values(seen)}. Use true, false or a "
            "number, leave it empty for unscored, or name another field with "
            f"{map_option('passed')}."
        )


def _stripped(value: object) -> object:
    return value.strip() if isinstance(value, str) else value
