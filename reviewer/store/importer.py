"""Merge logs into the stored runs: add what is new, and never count a sample twice."""

import json
import os
from dataclasses import dataclass, replace
from typing import NamedTuple

from reviewer.errors import ReviewerError
from reviewer.model.logs import ImportOptions, ImportReport, Log
from reviewer.model.samples import Pin, Tally, sum_tallies
from reviewer.store import arms, rows, samples, verdicts
from reviewer.store.database import Database
from reviewer.store.rows import Row
from reviewer.store.staging import Staging
from reviewer.text import listing, natural_key, storable


class _Source(NamedTuple):
    id: int
    name: str
    path: str | None
    sha256: str
    lineage: str | None
    version: str
    samples: int


@dataclass(frozen=True)
class _Merge:
    """How one arm of one log meets what is stored."""

    source: int
    replace: bool
    apart: bool
    """Other sources hold other repeats, even where their samples have the same numbers."""


class Importer:
    """Use within one transaction, and call `finish` at the end."""

    def __init__(self, db: Database, options: ImportOptions) -> None:
        self._db = db
        self._options = options
        self._changed_arms: dict[int, Pin] = {}
        self._fresh_sources: set[int] = set()
        self._read: dict[str, str] = {}
        self.report = ImportReport()
        db.execute("PRAGMA cache_size = -48000")

    def add(self, log: Log) -> None:
        if twin := self._read.get(log.sha256):
            if twin != str(log):
                self._note(f"Passed over {log}: its samples are those of {twin}.")
            return
        self._read[log.sha256] = str(log)
        staging = Staging(self._db, log, self._options)
        for note in log.notes:
            self._note(note)
        renamed = self._run_for(log, staging)
        for staged, tally in staging.tallies.items():
            pin = Pin(renamed, staged.arm) if staged.run == log.run else staged
            if self._merge_arm(log, staging, staged, pin):
                self.report.read[pin] = sum_tallies([tally, self.report.read.get(pin, Tally())])

    def finish(self) -> ImportReport:
        asked = self._options.arm or any(m.startswith("arm=") for m in self._options.mapping)
        for arm_id, pin in self._changed_arms.items():
            models = arms.summarise(self._db, arm_id, pin).models
            if len(models) > 1 and not asked:
                raise ReviewerError(
                    f"{pin} would pool different models: {listing(models)}. Keep them apart "
                    "with --map arm=arm+model, or pool them with --arm."
                )
            verdicts.refresh_arm(self._db, pin)
        if self.report.removed:
            samples.drop_unused_texts(self._db)
        return self.report

    def _path(self, log: Log) -> str | None:
        home = self._db.path.resolve().parent
        return storable(os.path.relpath(log.path.resolve(), home)) if log.path else None

    def _run_for(self, log: Log, staging: Staging) -> str:
        """Keep a file with its earlier self, and apart from another file of the same name."""
        if not log.run_is_derived or self._options.run:
            return log.run
        pins = [pin for pin in staging.tallies if pin.run == log.run]
        if not pins or any(self._known_source(log, staging, pin, pin) for pin in pins):
            return log.run
        stem = log.run.rpartition("-")[0]
        earlier = self._db.column(
            "SELECT DISTINCT run FROM sources JOIN arms ON arms.id = arm_id "
            "WHERE (path = ? OR sha256 = ?) AND instr(run, ?) = 1 ORDER BY sources.id DESC",
            [self._path(log), log.sha256, f"{stem}-"],
        )
        if twin := next((run for run in earlier if run.startswith(log.run)), None):
            return str(twin)
        if self._options.replace:
            return str(earlier[0]) if earlier else log.run
        if earlier:
            self.report.notes.append(
                f"{log} begins differently from when it was imported as {earlier[0]}, so it is "
                "a new run."
            )
        if not self._db.value("SELECT 1 FROM arms WHERE run = ?", [log.run]):
            return log.run
        self.report.notes.append(
            f"{log} is not the file that was imported as {log.run}, so it is a run of its own. "
            "To merge repeats, import them with one --run."
        )
        return f"{log.run}-{log.sha256[:4]}"

    def _sources(self, arm_id: int | None) -> list[_Source]:
        sql = f"SELECT {', '.join(_Source._fields)} FROM sources WHERE arm_id = ?"
        return [_Source(*row) for row in self._db.execute(sql, [arm_id])]

    def _known_source(self, log: Log, staging: Staging, staged: Pin, pin: Pin) -> _Source | None:
        """Find the stored source that this log is a version or a copy of."""
        if (arm_id := arms.find_id(self._db, pin)) is None:
            return None
        sources = self._sources(arm_id)
        if log.lineage:
            return next((source for source in sources if source.lineage == log.lineage), None)
        path, size = self._path(log), staging.tallies[staged].total
        for is_same in (
            lambda s: s.sha256 == log.sha256,
            lambda s: path and s.path == path,
            lambda s: staging.rows_shared_with(staged, arm_id, s.id) == min(size, s.samples) > 0,
        ):
            if source := next(filter(is_same, sources), None):
                return source
        return None

    def _merge_arm(self, log: Log, staging: Staging, staged: Pin, pin: Pin) -> bool:
        """Return whether the log counts, as against being a repeat of one in this import."""
        known = self._known_source(log, staging, staged, pin)
        if known and log.version < known.version:
            self._note(f"Passed over {log}: {known.name} is a later version of it.")
            return False
        arm_id = arms.ensure(self._db, pin)
        supersedes = known is not None and log.version > known.version
        merge = _Merge(
            source=known.id if known else self._new_source(arm_id),
            replace=self._options.replace or supersedes,
            apart=bool(self._options.run or log.lineage)
            and not (self._options.replace and not known),
        )
        is_repeat = merge.source in self._fresh_sources
        self._fresh_sources.add(merge.source)
        sources = self._sources(arm_id)
        order = {s.id: (natural_key(s.name), s.sha256) for s in sources}
        order[merge.source] = (natural_key(log.name), log.sha256)
        added, removed = self.report.added, self.report.removed
        is_first = not known and len(sources) == 1
        writer = samples.TaskWriter(self._db, arm_id, order)
        for task, incoming in staging.tasks(staged, merge.source):
            stored = [] if is_first else writer.rows(task)
            try:
                merged = self._merge_task(stored, incoming, merge)
            except _ChangedError as change:
                line = staging.line_of(staged, task, change.row)
                raise ReviewerError(_changed_message(log, line, pin, task, known)) from None
            if set(merged) != set(stored) if stored else merged:
                writer.write(task, merged, is_new=not stored)
        if merge.replace and known:
            for task in staging.tasks_left_out(staged, arm_id):
                stored = writer.rows(task)
                if (merged := self._merge_task(stored, [], merge)) != stored:
                    writer.write(task, merged)
        writer.flush()
        is_changed = (added, removed) != (self.report.added, self.report.removed)
        if is_changed or not known:
            self._changed_arms[arm_id] = pin
            self._describe_source(merge.source, log, staged, pin, staging.tallies[staged].total)
        if known and supersedes:
            self._note(f"{log} supersedes {known.name}, an earlier version of it.")
        elif known and not is_changed and known.path != self._path(log):
            self._note(f"Passed over {log}: its samples are those of {known.name}.")
        elif not known and merge.apart and len(sources) > 1:
            self._note(f"Merged {log} into run {pin.run} as further repeats.")
        if is_repeat and is_changed:
            self.report.read.pop(pin, None)
        return is_changed or not is_repeat

    def _merge_task(self, stored: list[Row], incoming: list[Row], merge: _Merge) -> list[Row]:
        if not stored:
            self.report.added += len(incoming)
            return incoming
        # A start time makes equal rows the same sample, whichever file they come from.
        rivals = [
            row
            for row in stored
            if row.source == merge.source or not merge.apart or row.content.started_at
        ]
        pairs, new = rows.pair_off(rivals, incoming)
        matched = {old for old, _ in pairs}
        slots = {row.content.slot: row for row in new}
        gone = set()
        for row in rivals:
            is_own = row.source == merge.source
            if row in matched or (merge.apart and not is_own):
                continue
            may_go = merge.replace and (is_own or row.source not in self._fresh_sources)
            clash = slots.get(row.content.slot)
            if may_go and (clash or is_own):
                gone.add(row)
            elif clash and not (merge.replace and self._options.run):
                raise _ChangedError(clash)
        self.report.added += len(new)
        self.report.removed += len(gone)
        moved = {old: twin for old, twin in pairs if old.source == merge.source}
        return [moved.get(row, row) for row in stored if row not in gone] + new

    def _new_source(self, arm_id: int) -> int:
        cursor = self._db.execute(
            "INSERT INTO sources (arm_id, name, sha256, flags, version, samples) "
            "VALUES (?, '', '', '[]', '', 0)",
            [arm_id],
        )
        assert cursor.lastrowid is not None
        return cursor.lastrowid

    def _describe_source(self, source: int, log: Log, staged: Pin, pin: Pin, size: int) -> None:
        options = self._options if pin == staged else replace(self._options, run=pin.run)
        self._db.execute(
            "UPDATE sources SET name = ?, path = ?, sha256 = ?, flags = ?, lineage = ?, "
            "version = ?, samples = ? WHERE id = ?",
            [
                *(storable(log.name), self._path(log), log.sha256, json.dumps(options.flags())),
                *(log.lineage, log.version, size, source),
            ],
        )

    def _note(self, note: str) -> None:
        if note not in self.report.notes:
            self.report.notes.append(note)


class _ChangedError(Exception):
    def __init__(self, row: Row) -> None:
        self.row = row


def _changed_message(log: Log, line: int | None, pin: Pin, task: str, known: _Source | None) -> str:
    other = "give it a new --run" if known else f"merge it as further repeats with --run {pin.run}"
    return (
        f"{f'{log}:{line}' if line else log}: a sample of task {task!r} differs from the one "
        f"stored in {pin}. Import with --replace, which makes its decisions stale, or {other}."
    )
