"""An import in many transactions shows all or nothing, and lets others work meanwhile."""

import random
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
from support import samples, suite, write_log

from reviewer.core.errors import ReviewerError
from reviewer.core.logs import ImportOptions
from reviewer.core.progress import Watcher
from reviewer.core.screening import Confirmation
from reviewer.review.imports import import_logs
from reviewer.review.task import OpenTask
from reviewer.review.workspace import Workspace
from reviewer.store import database, draft, staging, task_writer, text_batch
from reviewer.store.import_lock import only_import
from reviewer.store.short_writes import ShortWrites

REPLACE = ImportOptions(replace=True)
LOGS = [Path("log.jsonl"), Path("more.jsonl")]


@pytest.fixture(autouse=True)
def changed_logs(reviewer, monkeypatch):
    """One log has been imported and then edited, and the other is new. Both count as long."""
    reviewer("import", write_log(suite()))
    reviewer("decide", "tight", "shared", "--cause", "no cap")
    write_log([row | {"output": f"new {row['output']}"} for row in suite()[1:]])
    write_log([r for n in range(30) for r in samples(f"t{n}", "pf", run="more")], "more.jsonl")
    monkeypatch.setattr(draft, "_BYTES_AT_ONCE", 8_000)
    monkeypatch.setattr(draft, "_SMALL_BYTES", 0)
    monkeypatch.setattr(staging, "_BATCH_ROWS", 20)
    monkeypatch.setattr(text_batch, "_MOST_BYTES", 500)
    monkeypatch.setattr(draft, "_MOST_WAITING_BYTES", 1_000)
    monkeypatch.setattr(task_writer, "ROWS_AT_ONCE", 20)
    monkeypatch.setattr(database, "_PATIENCE_MS", 20)


def rows(path, *queries):
    with closing(sqlite3.connect(path)) as db:
        return [sorted(db.execute(sql), key=repr) for sql in queries]


def seen(path="runs.db"):
    views = ("samples", "decisions", "labels", "causes", "arms", "sources")
    return rows(path, *(f"SELECT * FROM {view}" for view in views))


def kept(path="runs.db"):
    counts = (f"SELECT count(*) FROM {table}" for table in ("sample_rows", "tasks"))
    return rows(path, "SELECT * FROM texts", "SELECT * FROM memory", *counts)


def after_each_transaction(monkeypatch, act):
    real = ShortWrites.run
    monkeypatch.setattr(ShortWrites, "run", lambda self, write: (real(self, write), act()))


def test_wherever_it_is_killed_the_next_import_ends_the_same(reviewer, monkeypatch):
    before, left = seen(), []
    with monkeypatch.context() as patch:
        after_each_transaction(
            patch, lambda: left.append(shutil.copy("runs.db", f"{len(left)}.db"))
        )
        import_logs(Path("runs.db"), LOGS, REPLACE)
    shown = [[before, seen()].index(seen(copy)) for copy in left]
    assert shown == sorted(shown) and shown.count(0) > 3 and shown.count(1) > 1
    assert not any("answer 0 to tight" in body for _, body in kept()[0])
    for copy in left:
        assert reviewer.json("check", "--db", copy)["findings"] == []
        import_logs(Path(copy), LOGS, REPLACE)
        assert (seen(copy), kept(copy)) == (seen(), kept())


def test_one_transaction_gives_the_same(monkeypatch):
    shutil.copy("runs.db", "small.db")
    import_logs(Path("runs.db"), LOGS, REPLACE)
    monkeypatch.setattr(draft, "_BYTES_AT_ONCE", 10**9)
    monkeypatch.setattr(draft, "_SMALL_BYTES", 10**9)
    monkeypatch.setattr(draft, "_MOST_WAITING_BYTES", 10**9)
    import_logs(Path("small.db"), LOGS, REPLACE)
    assert (seen("small.db"), kept("small.db")) == (seen(), kept())


def test_decisions_made_meanwhile_are_kept_and_go_stale(reviewer, monkeypatch):
    waiting = ["scattered", "solid"]

    def decide():
        with Workspace(Path("runs.db"), "second") as workspace:
            if waiting:
                OpenTask(workspace, workspace.pin(None), waiting.pop()).decide(Confirmation.TOO_FEW)

    after_each_transaction(monkeypatch, decide)
    import_logs(Path("runs.db"), LOGS, REPLACE)
    stale = {row["task"]: row["stale"] for row in reviewer.json("decisions")}
    assert stale == {"tight": True, "scattered": True, "solid": True}
    assert reviewer.json("check")["findings"] == []


@pytest.mark.parametrize("last", [{"passed": "maybe"}, {"arm": "default", "model": "other"}])
def test_a_late_refusal_leaves_nothing(last):
    before = seen(), kept()
    late = samples("y", "f", run="late", arm="default", model="one") + samples(
        "z", "f", run="late", **last
    )
    with pytest.raises(ReviewerError, match=r"not clearly a verdict|would pool"):
        import_logs(Path("runs.db"), [*LOGS, write_log(late, "late.jsonl")], REPLACE)
    assert (seen(), kept()) == before


@pytest.mark.parametrize("pages", [0, 1, 2])
def test_a_disk_that_fills_half_way(monkeypatch, pages):
    before, real = (seen(), kept()), draft.ImportDraft.__enter__

    def with_little_room(self):
        self.db.execute(f"PRAGMA max_page_count = {self.db.value('PRAGMA page_count') + pages}")
        return real(self)

    monkeypatch.setattr(draft.ImportDraft, "__enter__", with_little_room)
    with pytest.raises(ReviewerError, match="disk is full"):
        import_logs(Path("runs.db"), LOGS, REPLACE)
    assert (seen(), kept()) == before


def test_it_outwaits_a_reader_who_is_slower_than_its_patience(reviewer, monkeypatch):
    real, tries = ShortWrites._try, []
    with closing(sqlite3.connect("runs.db", isolation_level=None, check_same_thread=False)) as slow:
        slow.executescript("BEGIN; SELECT * FROM arms")

        def try_again(self, write):
            tries.append(write)
            if len(tries) == 10:
                slow.rollback()
            real(self, write)

        monkeypatch.setattr(ShortWrites, "_try", try_again)
        import_logs(Path("runs.db"), LOGS, REPLACE)
    assert len(tries) > 10 and reviewer.counts()["more@default"] == (30, 30, 0)


def test_a_second_import_says_that_it_waits_its_turn(reviewer):
    told, watcher = threading.Event(), Watcher()
    watcher.tell = lambda message: "Waiting for another import" in message and told.set()
    arguments = (Path("runs.db"), LOGS[1:], ImportOptions(), watcher)
    second, files = threading.Thread(target=import_logs, args=arguments), set(Path().iterdir())
    with only_import(Path("runs.db"), print):
        second.start()
        assert told.wait(30)
        assert list(reviewer.counts()) == ["r@default"]
    second.join()
    assert reviewer.counts()["more@default"] == (30, 30, 0)
    assert set(Path().iterdir()) == files


@pytest.mark.parametrize("seed", range(3))
def test_every_text_arrives_whole_however_it_was_packed(seed):
    rng = random.Random(seed)
    pieces = ["a", "\0", "é", "語", "🙂", "\n", '"', "'", "x" * 700]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 9))) for _ in range(150)]
    log = [
        {"task": f"t{n}", "passed": False, "prompt": rng.choice(texts), "output": text}
        for n, text in enumerate(texts)
    ]
    import_logs(Path("texts.db"), [write_log(log, "texts.jsonl")], ImportOptions())
    [stored] = rows("texts.db", "SELECT task, prompt, output FROM samples")
    assert set(stored) == {(row["task"], row["prompt"], row["output"]) for row in log}
