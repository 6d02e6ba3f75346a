"""Stream a log into a temporary table, so that it can be merged task by task in little memory."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from reviewer.errors import ReviewerError
from reviewer.model.logs import ImportOptions, Log
from reviewer.model.samples import Attempt, Outcome, Pin, Setting, Tally
from reviewer.store.bulk import insert_rows
from reviewer.store.database import Database
from reviewer.store.rows import CONTENT_COLUMNS, Content, Row
from reviewer.text import storable

_BATCH_ROWS = 2_000
_BATCH_BYTES = 4_000_000
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_COLUMNS = ("part", "task", "position", "line", *Content._fields)


class Shared(NamedTuple):
    in_place: int = 0
    """At the very same positions."""
    anywhere: int = 0
    """Counting only those with an output, since bare verdicts often match by chance."""


@dataclass(slots=True)
class _Part:
    """One arm of the log."""

    number: int
    size: int = 0
    outcomes: dict[Outcome, int] = field(default_factory=lambda: dict.fromkeys(Outcome, 0))


class Staging:
    """One log's samples. Their texts go straight to `texts`, each stored once."""

    def __init__(self, db: Database, log: Log, options: ImportOptions) -> None:
        self._db = db
        self._parts: dict[Pin, int] = {}
        self._texts: dict[str, bytes] = {}
        self._pending_bytes = 0
        self._keep_setting = lru_cache(maxsize=64)(self._store_setting)
        db.execute("DROP TABLE IF EXISTS temp.incoming")
        db.execute(f"CREATE TEMP TABLE incoming ({', '.join(_COLUMNS)})")
        self.tallies = self._stage(log, options)
        db.execute("CREATE INDEX temp.incoming_by_task ON incoming (part, task, position)")

    def _stage(self, log: Log, options: ImportOptions) -> dict[Pin, Tally]:
        parts: dict[tuple[str, str], _Part] = {}
        batch: list[tuple[object, ...]] = []
        keep = self._keep
        for attempt in log.attempts:
            run = options.run or attempt.run or log.run
            arm = options.arm or attempt.arm or attempt.setting.model or "default"
            if not (part := parts.get((run, arm))):
                _check_name(run, log, attempt)
                part = parts[run, arm] = _Part(len(parts))
            batch.append(
                (
                    *(part.number, attempt.task, part.size, attempt.line),
                    # The fields of `Content`, without the cost of making one.
                    attempt.slot,
                    str(attempt.outcome),
                    keep(attempt.prompt) if attempt.prompt else None,
                    keep(attempt.output) if attempt.output else None,
                    keep(_to_json(attempt.transcript)) if attempt.transcript else None,
                    keep(attempt.scorer_output) if attempt.scorer_output else None,
                    keep(attempt.expected) if attempt.expected else None,
                    keep(attempt.error) if attempt.error else None,
                    self._keep_setting(attempt.setting),
                    keep(_to_json(attempt.metadata)) if attempt.metadata else None,
                    attempt.cluster,
                    attempt.slice,
                    attempt.started_at,
                    attempt.cost,
                    attempt.latency,
                )
            )
            part.size += 1
            part.outcomes[attempt.outcome] += 1
            if len(batch) >= _BATCH_ROWS or self._pending_bytes >= _BATCH_BYTES:
                self._flush(batch)
        self._flush(batch)
        self._parts = {Pin(*names): part.number for names, part in parts.items()}
        return {Pin(*names): Tally(*part.outcomes.values()) for names, part in parts.items()}

    def _store_setting(self, setting: Setting) -> bytes:
        return self._keep(_to_json(setting._asdict()))

    def _keep(self, text: str) -> bytes:
        if not (digest := self._texts.get(text := storable(text))):
            digest = self._texts[text] = sha256(text.encode()).digest()[:12]
            self._pending_bytes += len(text)
        return digest

    def _flush(self, batch: list[tuple[object, ...]]) -> None:
        insert_rows(self._db, "OR IGNORE INTO texts", ("body", "hash"), list(self._texts.items()))
        insert_rows(self._db, "INTO incoming", _COLUMNS, batch)
        batch.clear()
        self._texts.clear()
        self._pending_bytes = 0

    def tasks(self, pin: Pin, source: int) -> Iterator[tuple[str, list[Row]]]:
        rows = self._db.execute(
            f"SELECT task, position, {CONTENT_COLUMNS} FROM incoming "
            "WHERE part = ? ORDER BY task, position",
            [self._parts[pin]],
        )
        for task, group in groupby(rows, itemgetter(0)):
            yield task, [Row(source, row[1], Content._make(row[2:])) for row in group]

    def line_of(self, pin: Pin, task: str, row: Row) -> int | None:
        line: int | None = self._db.value(
            "SELECT line FROM incoming WHERE part = ? AND task = ? AND position = ?",
            [self._parts[pin], task, row.position],
        )
        return line

    def rows_shared(self, pin: Pin, arm_id: int) -> dict[int, Shared]:
        """Count, for each stored source, the samples that this log has too."""
        equal = " AND ".join(f"i.{column} IS s.{column}" for column in Content._fields)
        rows = self._db.execute(
            "SELECT source_id, sum(i.position = s.position), count(DISTINCT CASE WHEN "
            "coalesce(i.output, i.transcript) NOT NULL THEN i.position END) "
            "FROM tasks t CROSS JOIN samples s CROSS JOIN incoming i WHERE t.arm_id = ? "
            f"AND s.task_id = t.id AND i.part = ? AND i.task = t.task AND {equal} GROUP BY 1",
            [arm_id, self._parts[pin]],
        )
        return {source: Shared(*counts) for source, *counts in rows}

    def tasks_left_out(self, pin: Pin, arm_id: int) -> list[str]:
        return self._db.column(
            "SELECT task FROM tasks WHERE arm_id = ? "
            "AND task NOT IN (SELECT task FROM incoming WHERE part = ?)",
            [arm_id, self._parts[pin]],
        )


def _check_name(run: str, log: Log, attempt: Attempt) -> None:
    if "@" in run:
        where = f"{log}:{attempt.line}" if attempt.line else log
        raise ReviewerError(
            f"{where}: the run's name {run!r} holds an @, which parts run from arm in a pin. "
            "Give another with --run."
        )
