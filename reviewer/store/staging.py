"""Stream a log into a temporary table, so that it can be merged task by task in little memory."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec

from reviewer.core.attempt_columns import in_columns
from reviewer.core.errors import ReviewerError, option
from reviewer.core.logs import ImportOptions, Log
from reviewer.core.samples import Outcome, Pin, Tally
from reviewer.store import sample_rows
from reviewer.store.attempt_contents import AttemptContents
from reviewer.store.bulk_insert import Columns, inserts
from reviewer.store.database import ScratchDatabase
from reviewer.store.draft import ImportDraft
from reviewer.store.sample_rows import SampleContent, SampleRow

_BATCH_ROWS = 2_000
_Staged = tuple[int, int | None, SampleContent, bytes | None]
"""A sample's position in its arm, its line, its content and its faults."""
_pack = msgspec.msgpack.Encoder(enc_hook=float).encode  # a cost may be of a subclass of float
_unpack = msgspec.msgpack.Decoder(list[_Staged]).decode


class SharedSamples(NamedTuple):
    """How many samples a log has in common with a stored source."""

    in_place: int = 0
    """Those at the same positions."""
    anywhere: int = 0
    """Counting only those with an output, since bare verdicts often match by chance."""


@dataclass(slots=True)
class _StagedArm:
    """One arm of the log."""

    number: int
    size: int = 0
    outcomes: dict[Outcome, int] = field(default_factory=lambda: dict.fromkeys(Outcome, 0))


class StagedLog:
    """One log's samples. Their texts go straight to the draft.

    The rest is only ever read back a task at a time, so a row of `incoming` is a packed list of
    one task's samples. That costs a third of what a row for each sample would. It has a database
    of its own, since an open cursor would keep its connection's locks.
    """

    def __init__(self, draft: ImportDraft, log: Log) -> None:
        self._draft, self._db = draft, draft.db
        self._scratch = ScratchDatabase()
        self._parts: dict[Pin, int] = {}
        self.tallies: dict[Pin, Tally] = {}
        self.stored_parts = log.continues.parts if log.continues else {}
        """The start of the log, which was not read again, since the database has it."""
        self._by_task: defaultdict[tuple[int, str], list[tuple[Any, ...]]] = defaultdict(list)

    def close(self) -> None:
        self._scratch.close()

    def read(self, log: Log, options: ImportOptions) -> None:
        self._scratch.execute("CREATE TABLE incoming (part, task, samples)")
        self.tallies = self._stage(log, options)
        self._scratch.execute("CREATE INDEX incoming_by_task ON incoming (part, task)")
        self._draft.wait()

    def _stage(self, log: Log, options: ImportOptions) -> dict[Pin, Tally]:
        parts: dict[tuple[str, str], _StagedArm] = {
            pin: _StagedArm(number, tally.total, dict(zip(Outcome, tally, strict=True)))
            for number, (pin, (_, tally, _)) in enumerate(self.stored_parts.items())
        }
        contents, unflushed = AttemptContents(self._draft.texts), 0
        last_conditions = None
        for batch in in_columns(log.attempts):
            conditions = zip(batch.run, batch.arm, batch.setting, strict=True)
            columns = batch.task, batch.outcome, batch.line, contents.of(batch)
            rows = zip(conditions, *columns, contents.faults(batch), strict=False)
            for own_conditions, task, outcome, line, content, faults in rows:
                if own_conditions != last_conditions:
                    run, arm, setting = last_conditions = own_conditions
                    run = options.run or run or log.run
                    arm = options.arm or arm or setting.model or "default"
                    if (run, arm) not in parts:
                        _check_name(run, log, line)
                        parts[run, arm] = _StagedArm(len(parts))
                    part = parts[run, arm]
                self._by_task[part.number, task].append((part.size, line, content, faults))
                part.size += 1
                part.outcomes[outcome] += 1
            if (unflushed := unflushed + len(batch.task)) >= _BATCH_ROWS:
                self._flush()
                unflushed = 0
        self._flush()
        self._parts = {Pin(*names): part.number for names, part in parts.items()}
        return {Pin(*names): Tally(*part.outcomes.values()) for names, part in parts.items()}

    def _flush(self) -> None:
        columns: Columns = {
            "part": [part for part, _ in self._by_task],
            "task": [task for _, task in self._by_task],
            "samples": list(map(_pack, self._by_task.values())),
        }
        for statement in inserts("incoming", columns):
            self._scratch.execute(*statement)
        self._by_task.clear()

    def _staged(self, pin: Pin, *, only_grown: bool = False) -> Iterator[tuple[str, list[_Staged]]]:
        """Yield the samples of each task, or of each that has gained some since the checkpoint."""
        if not (part := self.stored_parts.get(pin)):
            yield from self._newly_read(pin)
            return
        arm_id = self._db.value("SELECT arm_id FROM sources WHERE id = ?", [part.source])
        others = () if only_grown else self._tasks_not_read(pin, arm_id)
        for task, new in chain(self._newly_read(pin), ((task, []) for task in others)):
            self._draft.wait()
            stored: list[_Staged] = sorted(
                (row.position, None, row.content, row.faults)
                for row in sample_rows.stored(self._db, arm_id, task)
                if row.source == part.source
            )
            if stored or new:
                yield task, stored + new

    def _newly_read(self, pin: Pin) -> Iterator[tuple[str, list[_Staged]]]:
        rows = self._scratch.execute(
            "SELECT task, samples FROM incoming WHERE part = ? ORDER BY task, rowid",
            [self._parts[pin]],
        )
        # Rows fetched one by one would keep the draft's thread from getting Python's lock.
        fetched = chain.from_iterable(iter(partial(rows.fetchmany, 256), []))
        for task, group in groupby(fetched, itemgetter(0)):
            yield task, _unpacked(group)

    def is_held_by(self, pin: Pin, source: int) -> bool:
        """Tell whether a source holds what the log had at its checkpoint, and nothing else."""
        return pin in self.stored_parts and self.stored_parts[pin].source == source

    def has_new_rows_of_others(self, pin: Pin, arm_id: int, source: int) -> bool:
        """Tell whether a grown task has a sample that another source has too."""
        for task, staged in self._staged(pin, only_grown=True):
            rows = sample_rows.stored(self._db, arm_id, task)
            others = {row.content.without_metadata() for row in rows if row.source != source}
            if any(each[2].without_metadata() in others for each in staged):
                return True
        return False

    def tasks(self, pin: Pin, source: int) -> Iterator[tuple[str, list[SampleRow]]]:
        """Yield the tasks that a source may not yet hold as the log has them."""
        for task, staged in self._staged(pin, only_grown=self.is_held_by(pin, source)):
            yield (
                task,
                [SampleRow(source, place, content, faults) for place, _, content, faults in staged],
            )

    def line_of(self, pin: Pin, task: str, row: SampleRow) -> int | None:
        rows = self._scratch.execute(
            "SELECT task, samples FROM incoming WHERE part = ? AND task = ?",
            [self._parts[pin], task],
        )
        return next((line for place, line, *_ in _unpacked(rows) if place == row.position), None)

    def rows_shared(self, pin: Pin, arm_id: int) -> dict[int, SharedSamples]:
        """Count, for each stored source, the samples that this log has too."""
        in_place: Counter[int] = Counter()
        anywhere: Counter[int] = Counter()
        for task, staged in self._staged(pin):
            holders: dict[SampleContent, set[int]] = defaultdict(set)
            contents = {place: fields for place, _, fields, _ in staged}
            for row in sample_rows.stored(self._db, arm_id, task):
                in_place[row.source] += contents.get(row.position) == row.content
                if row.content.output or row.content.transcript:
                    holders[row.content].add(row.source)
            for fields in contents.values() if holders else ():
                anywhere.update(holders.get(fields, ()))
        return {source: SharedSamples(in_place[source], anywhere[source]) for source in in_place}

    def tasks_left_out(self, pin: Pin, arm_id: int, source: int) -> list[str]:
        """Return the tasks of an arm that the log lacks, if a source may have samples of them."""
        if self.is_held_by(pin, source):
            return []
        tasks = self._tasks_not_read(pin, arm_id)
        held = {task for task, _ in self._staged(pin)} if pin in self.stored_parts else ()
        return [task for task in tasks if task not in held]

    def _tasks_not_read(self, pin: Pin, arm_id: int) -> list[str]:
        sql = "SELECT 1 FROM incoming WHERE part = ? AND task = ?"
        tasks = self._db.column("SELECT task FROM tasks WHERE arm_id = ?", [arm_id])
        return [task for task in tasks if not self._scratch.value(sql, [self._parts[pin], task])]


def _unpacked(rows: Iterable[tuple[str, bytes]]) -> list[_Staged]:
    return [sample for _, batch in rows for sample in _unpack(batch)]


def _check_name(run: str, log: Log, line: int | None) -> None:
    if "@" in run:
        where = f"{log}:{line}" if line else log
        raise ReviewerError(
            f"{where}: the run's name {run!r} has an @, which separates run and arm. "
            f"Give another with {option('run')}."
        )
