"""What an import changes, kept out of everyone's sight until one short transaction publishes it.

On the import's connection, temporary tables and views hide `arms`, `sources`, `tasks` and
`sample_rows`, so that ordinary SQL sees and changes the draft. A task is never edited: a changed
one gets a new id. The bulk therefore goes into the database ahead of time, in short transactions,
where nobody comes across it: texts that no sample has, samples of no task, and tasks of no arm.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Self

from reviewer.core.errors import ReviewerError
from reviewer.core.samples import Pin
from reviewer.store import sweeping, verdicts
from reviewer.store.bulk_insert import Columns, inserts
from reviewer.store.database import Database
from reviewer.store.short_writes import ShortWrites
from reviewer.store.text_batch import Shelf, TextBatch
from reviewer.store.waiting_texts import TextPack, WaitingTexts

_BYTES_AT_ONCE = 40_000_000
_SECONDS_AT_ONCE = 0.7
"""Where a transaction takes longer, as on a slow disk, the next one is made smaller."""
_TASKS_AT_ONCE = 25_000
_SMALL_BYTES = 8_000_000
"""Up to here, an import is one transaction."""
_ROW_BYTES = 200
_MOST_QUEUED_BYTES = 25_000_000
_MOST_WAITING_BYTES = 100_000_000
"""Of texts, in a temporary file. The more there are, the less often their index is rewritten."""
_SETTINGS = (
    "foreign_keys = OFF",
    "cache_size = -16000",
    "temp.page_size = 16384",
    "temp.secure_delete = OFF",
)
_COPIED = ("arms", "sources")
_TEMPORARY = (
    "CREATE TEMP TABLE reworded_texts (hash PRIMARY KEY, body)",
    "CREATE TEMP TABLE gone_tasks (id INTEGER PRIMARY KEY)",
    "CREATE TEMP TABLE renamed_arms (id INTEGER PRIMARY KEY)",
    "CREATE TEMP VIEW tasks AS SELECT * FROM main.tasks WHERE id NOT IN gone_tasks "
    "UNION ALL SELECT * FROM new_tasks",
    "CREATE TEMP VIEW sample_rows AS SELECT * FROM main.sample_rows "
    "UNION ALL SELECT * FROM new_rows",
)
_REWORDED = (
    "SELECT hash FROM reworded_texts new JOIN texts USING (hash) WHERE texts.body != new.body"
)
_REVIEWED = """
SELECT DISTINCT e.run, e.arm, e.task FROM arms a CROSS JOIN events e USING (run, arm)
WHERE e.task NOT NULL AND a.id IN renamed_arms
UNION SELECT run, arm, task FROM arms a CROSS JOIN new_tasks t ON arm_id = a.id
WHERE EXISTS (SELECT 1 FROM events WHERE run = a.run AND arm = a.arm)
AND EXISTS (SELECT 1 FROM events WHERE run = a.run AND arm = a.arm AND task = t.task)
"""


class ImportDraft:
    """Takes the connection over. Use it in a `with`, and only while holding the import lock.

    Texts and tasks are inserted by a second thread. Call `wait` before any other SQL.
    """

    def __init__(self, db: Database) -> None:
        self.db = db
        for setting in _SETTINGS:
            db.execute(f"PRAGMA {setting}")
        sweeping.sweep_all(db)
        self._last_text = sweeping.newest_text(db)
        self.task_ids = count((db.value("SELECT max(id) FROM tasks") or 0) + 1)
        self._writes = ShortWrites(db)
        self._thread = ThreadPoolExecutor(1)
        self._queued: deque[tuple[Future[None], int]] = deque()
        self.texts = TextBatch(self._shelve)
        self._waiting = WaitingTexts(db)
        self._row_bytes = 0
        self._bytes_at_once: float = _BYTES_AT_ONCE
        self._has_moved = False
        self._is_published = False

    def __enter__(self) -> Self:
        for table in _COPIED:
            self._create_like(table, table)
            self.db.execute(f"INSERT INTO temp.{table} SELECT * FROM main.{table}")
        self.db.execute("CREATE INDEX temp.sources_by_arm ON sources (arm_id)")
        self._create_like("tasks", "new_tasks")
        self._create_like("sample_rows", "new_rows")
        for statement in _TEMPORARY:
            self.db.execute(statement)
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown(cancel_futures=True)
        with suppress(ReviewerError):  # the next import would sweep instead
            self._stop_hiding()
            if not self._is_published:
                sweeping.sweep_all(self.db)
            elif sweeping.is_marked(self.db):
                sweeping.sweep(self.db, self.db.column("SELECT id FROM gone_tasks"))

    def _create_like(self, table: str, name: str) -> None:
        sql = self.db.value("SELECT sql FROM main.sqlite_master WHERE name = ?", [table])
        self.db.execute(f"CREATE TEMP TABLE {name} {sql[sql.index('(') :]}")

    def _stop_hiding(self) -> None:
        for view in ("tasks", "sample_rows"):
            self.db.execute(f"DROP VIEW IF EXISTS temp.{view}")
        for table in _COPIED:
            self.db.execute(f"DROP TABLE IF EXISTS temp.{table}")

    def _shelve(self, shelves: list[Shelf]) -> None:
        packs = list(map(TextPack.of, shelves))

        def shelve() -> None:
            self._waiting.add(packs)
            if self._waiting.size > _MOST_WAITING_BYTES:
                self._move_ahead()

        self._later(shelve, sum(pack.size for pack in packs))

    def add_rows(self, table: str, columns: Columns) -> None:
        """Add to `new_tasks` or `new_rows`."""
        size, statements = _ROW_BYTES * len(columns["id"]), list(inserts(table, columns))

        def insert() -> None:
            for statement in statements:
                self.db.execute(*statement)
            self._row_bytes += size
            if self._row_bytes > self._bytes_at_once / 2:
                self._move_ahead(share=0.75)  # a longer one would let the queue of rows fill up

        self._later(insert, 2 * size)

    def drop_task(self, task_id: int) -> None:
        self.db.execute("DELETE FROM new_tasks WHERE id = ?", [task_id])
        self.db.execute("INSERT INTO gone_tasks VALUES (?)", [task_id])

    def detach_reviews(self, arm_id: int) -> None:
        """Note that an arm has been renamed. The reviews stay with the old name."""
        self.db.execute("INSERT OR IGNORE INTO renamed_arms VALUES (?)", [arm_id])

    def _later(self, work: Callable[[], None], memory: int) -> None:
        """Give the second thread some work, and wait while too much is queued."""
        queued = self._queued
        queued.append((self._thread.submit(work), memory))
        while queued and (queued[0][0].done() or sum(n for _, n in queued) > _MOST_QUEUED_BYTES):
            queued.popleft()[0].result()

    def wait(self) -> None:
        while self._queued:
            self._queued.popleft()[0].result()

    def _move_ahead(self, share: float = 1) -> None:
        """Move the new rows, and as many texts as then fit, in that share of a transaction."""
        unmoved = self._row_bytes + self._waiting.size
        texts = self._waiting.take(share * self._bytes_at_once - self._row_bytes)
        self._writes.run(partial(self._move, texts))
        fitting = (unmoved - self._waiting.size) * _SECONDS_AT_ONCE / self._writes.seconds
        self._bytes_at_once = min(max(fitting, _SMALL_BYTES), _BYTES_AT_ONCE)
        self._row_bytes, self._has_moved = 0, True

    def _move(self, texts: list[list[int]]) -> None:
        self._waiting.move(texts)
        rows = self.db.execute("INSERT INTO main.sample_rows SELECT * FROM new_rows")
        if rows.rowcount or sweeping.newest_text(self.db) != self._last_text:
            sweeping.mark(self.db, self._last_text)
        self.db.execute("DELETE FROM new_rows")

    def publish(self, prepare: Callable[[], None], with_it: Callable[[], None]) -> None:
        """Make the draft real, if it changes anything.

        `prepare` may read the draft's texts, edit its arms, and refuse it. `with_it` writes more.
        """
        self.texts.pass_on()
        self.wait()
        for reworded in self.texts.reworded.items():
            self.db.execute("INSERT INTO reworded_texts VALUES (?, ?)", reworded)
        if not self._changes_anything():
            return

        def switch() -> None:
            self._switch()
            with_it()

        if self._has_moved or self._row_bytes + self._waiting.size > _SMALL_BYTES:
            while self._row_bytes or self._waiting.size:
                self._move_ahead()
            prepare()
            self._move_tasks_of_new_arms(self._writes.run)
            self._writes.run(switch)
        else:
            with self.db.transaction():
                self._move(self._waiting.take(_SMALL_BYTES))
                prepare()
                self._move_tasks_of_new_arms(lambda write: write())
                switch()
        self._is_published = True

    def _changes_anything(self) -> bool:
        changes = [f"SELECT 1 FROM {table}" for table in ("new_tasks", "gone_tasks")]
        for table in _COPIED:
            changes += (_differing(table, "main", "temp"), _differing(table, "temp", "main"))
        return any(self.db.value(f"SELECT EXISTS ({sql})") for sql in (*changes, _REWORDED))

    def _move_tasks_of_new_arms(self, run: Callable[[Callable[[], object]], object]) -> None:
        sql = (
            "INSERT INTO main.tasks SELECT * FROM new_tasks "
            "WHERE id >= ? AND id < ? AND +arm_id NOT IN (SELECT id FROM main.arms)"
        )
        first = self.db.value("SELECT min(id) FROM new_tasks")
        for start in range(first, next(self.task_ids), _TASKS_AT_ONCE) if first else ():
            run(partial(self.db.execute, sql, [start, start + _TASKS_AT_ONCE]))

    def _switch(self) -> None:
        db = self.db
        renamed = "SELECT id FROM main.tasks WHERE arm_id IN renamed_arms"
        for table in self._tables_about_tasks():
            db.execute(f"DELETE FROM {table} WHERE task_id IN gone_tasks")
            db.execute(f"DELETE FROM {table} WHERE task_id IN ({renamed})")
        db.execute("DELETE FROM main.tasks WHERE id IN gone_tasks")
        db.execute(
            "INSERT INTO main.tasks SELECT * FROM new_tasks "
            "WHERE arm_id IN (SELECT id FROM main.arms)"
        )
        for table in _COPIED:
            outdated = f"SELECT id FROM ({_differing(table, 'main', 'temp')})"
            db.execute(f"DELETE FROM main.{table} WHERE id IN ({outdated})")
            db.execute(f"INSERT INTO main.{table} {_differing(table, 'temp', 'main')}")
        db.execute(
            "UPDATE texts SET body = (SELECT body FROM reworded_texts WHERE hash = texts.hash) "
            f"WHERE hash IN ({_REWORDED})"
        )
        self._stop_hiding()
        verdicts.refresh(db, [(Pin(run, arm), task) for run, arm, task in db.execute(_REVIEWED)])
        if db.value("SELECT 1 FROM gone_tasks"):
            sweeping.mark(db, self._last_text)
        else:
            sweeping.unmark(db)

    def _tables_about_tasks(self) -> list[str]:
        """Return those whose rows go with their task. SQLite would see to it, with its keys on."""
        return self.db.column(
            "SELECT name FROM main.sqlite_master JOIN pragma_foreign_key_list(name, 'main') "
            "WHERE type = 'table' AND \"table\" = 'tasks' AND on_delete = 'CASCADE'"
        )


def _differing(table: str, one: str, other: str) -> str:
    return f"SELECT * FROM {one}.{table} EXCEPT SELECT * FROM {other}.{table}"
