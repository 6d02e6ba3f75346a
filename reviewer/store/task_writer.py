"""Writing tasks into an import's draft."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import astuple

from reviewer.core.shares import lot
from reviewer.core.text import natural_key
from reviewer.store import numbering, sample_rows, samples
from reviewer.store.bulk_insert import ROWS_AT_ONCE, Columns
from reviewer.store.draft import ImportDraft
from reviewer.store.numbering import NumberedRow
from reviewer.store.sample_rows import CONTENT_COLUMNS, SampleRow

T = TypeVar("T")

_TASK_COLUMNS = ("id", "arm_id", "task", "sort_name", "lot", *numbering.TaskTotals._fields)


class TaskWriter:
    """Stores tasks of one arm whole, with their summaries. Call `flush` after the last."""

    def __init__(self, draft: ImportDraft, arm_id: int) -> None:
        self._draft, self._db = draft, draft.db
        self._arm_id = arm_id
        self._is_new = not self._db.value("SELECT 1 FROM tasks WHERE arm_id = ?", [arm_id])
        sql = "SELECT id, name, sha256 FROM sources WHERE arm_id = ?"
        self._source_order = {
            # By the file's own name, whether it came from a folder, an archive or a URL.
            source: (natural_key(name.rpartition("/")[2]), sha)
            for source, name, sha in self._db.execute(sql, [arm_id])
        }
        self._tasks: list[tuple[object, ...]] = []
        self._samples: list[NumberedRow] = []
        self._task_ids: list[int] = []
        """That of each of the samples."""

    def tasks(self) -> list[str]:
        return self._db.column("SELECT task FROM tasks WHERE arm_id = ?", [self._arm_id])

    def change(self, task: str, change: Callable[[list[SampleRow]], list[SampleRow]]) -> None:
        """Replace a task's rows by a function of them. Call it at most once for each task."""
        task_id = None if self._is_new else samples.task_id(self._db, self._arm_id, task)
        stored = sample_rows.of_task(self._db, task_id) if task_id else []
        changed = change(stored)
        if task_id:
            if len(changed) == len(stored) and set(changed) == set(stored):
                return
            self._draft.drop_task(task_id)
        if changed:
            self._add(task, changed)

    def _add(self, task: str, rows: list[SampleRow]) -> None:
        numbered = numbering.number(rows, self._source_order)
        task_id, totals = next(self._draft.task_ids), numbering.task_totals(numbered)
        self._tasks.append((task_id, self._arm_id, task, natural_key(task), lot(task), *totals))
        self._task_ids += [task_id] * len(numbered)
        self._samples += numbered
        if len(self._samples) >= ROWS_AT_ONCE:
            self._send(ROWS_AT_ONCE)
            if not self._is_new:  # the next task is looked up first
                self._draft.wait()

    def _send(self, unit: int) -> None:
        """Pass on as many rows as make whole units."""
        if tasks := _take_units(self._tasks, unit):
            columns = zip(_TASK_COLUMNS, zip(*tasks, strict=True), strict=True)
            self._draft.add_rows("new_tasks", dict(columns))
        if numbered := _take_units(self._samples, unit):
            task_ids = _take_units(self._task_ids, unit)
            self._draft.add_rows("new_rows", {"task_id": task_ids, **_sample_columns(numbered)})

    def flush(self) -> None:
        self._send(1)
        self._draft.wait()


def _take_units(items: list[T], unit: int) -> list[T]:
    taken = items[: len(items) - len(items) % unit]
    del items[: len(taken)]
    return taken


def _sample_columns(numbered: list[NumberedRow]) -> Columns:
    rows = [row for _, _, row in numbered]
    contents = zip(*[astuple(row.content) for row in rows], strict=True)
    return {
        "number": [number for number, _, _ in numbered],
        "id": [sample_id for _, sample_id, _ in numbered],
        "source_id": [row.source for row in rows],
        "position": [row.position for row in rows],
        "faults": [row.faults for row in rows],
        **dict(zip(CONTENT_COLUMNS, contents, strict=True)),
    }
