"""Writing tasks into an import's draft."""

from collections.abc import Callable

from msgspec.structs import astuple

from reviewer.core.shares import lot
from reviewer.core.text import natural_key
from reviewer.store import numbering, sample_rows, samples
from reviewer.store.bulk_insert import ROWS_AT_ONCE
from reviewer.store.draft import ImportDraft
from reviewer.store.sample_rows import CONTENT_COLUMNS, SampleRow

_TASK_COLUMNS = ("id", "arm_id", "task", "sort_name", "lot", *numbering.TaskTotals._fields)
_SAMPLE_COLUMNS = ("task_id", "number", "id", "source_id", "position", "faults", *CONTENT_COLUMNS)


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
        self._tasks: list[object] = []
        self._samples: list[object] = []
        """Like `_tasks`, the values of one row after another."""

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
        self._tasks += (task_id, self._arm_id, task, natural_key(task), lot(task), *totals)
        values = self._samples
        for number, sample_id, row in numbered:
            values += (task_id, number, sample_id, row.source, row.position, row.faults)
            values += astuple(row.content)
        if len(values) >= ROWS_AT_ONCE * len(_SAMPLE_COLUMNS):
            self._send(ROWS_AT_ONCE)
            if not self._is_new:  # the next task is looked up first
                self._draft.wait()

    def _send(self, unit: int) -> None:
        """Pass on as many rows as make whole units."""
        for table, names, values in (
            ("new_tasks", _TASK_COLUMNS, self._tasks),
            ("new_rows", _SAMPLE_COLUMNS, self._samples),
        ):
            width = len(names)
            if end := len(values) - len(values) % (unit * width):
                columns = {name: values[index:end:width] for index, name in enumerate(names)}
                self._draft.add_rows(table, columns)
                del values[:end]

    def flush(self) -> None:
        self._send(1)
        self._draft.wait()
