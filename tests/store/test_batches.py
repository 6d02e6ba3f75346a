"""An import works on many rows at once, and stores what it would have stored row by row."""

import random
import sqlite3
from contextlib import closing
from dataclasses import fields
from itertools import count
from pathlib import Path

import pytest
from support import write_log

from reviewer.core import batches as batching
from reviewer.core.attempt_columns import AttemptColumns
from reviewer.core.batches import batches
from reviewer.core.errors import ReviewerError
from reviewer.core.logs import ImportOptions
from reviewer.core.samples import Attempt, Outcome, Setting
from reviewer.readers.table_rows import TableRows, as_attempts
from reviewer.review.imports import import_logs
from reviewer.store.bulk_insert import inserts
from reviewer.store.text_columns import TEXT_HASH_SIZE

CHAT = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "ho", "odd": 1}]
TEXTS = ["a", "", None, 0, 1, 1.0, True, ["x"], CHAT]
VALUES = {
    **dict.fromkeys(("prompt", "output", "scorer_output", "error", "extra"), TEXTS),
    "sample": [0, 1, "1", 1.0, True, None],
    "messages": [CHAT, None],
    "cost": [0, 1.5, "n/a", None],
    "latency": [2, "slow", None],
    "cluster": ["c", 1, 1.0, True, None],
    "sample_id": ["012345678901.0", 5],
    "scorer_hash": ["h", None],
}


def test_batches_keep_the_order_and_give_what_came_before_an_error():
    def items():
        yield from range(2500)
        raise ReviewerError("damaged")

    seen = []
    with pytest.raises(ReviewerError, match="damaged"):
        for batch in batches(items()):
            assert 0 < len(batch) <= 1024
            seen += batch
    assert seen == list(range(2500))


def test_items_that_are_slow_to_read_do_not_gather(monkeypatch):
    monkeypatch.setattr(batching, "perf_counter", count().__next__)
    assert list(batches("abc")) == [["a"], ["b"], ["c"]]


def random_table(rng):
    """Columns come and go, hold every type, and may first appear after the rows peeked at."""
    starts = {key: rng.choice([0, rng.randrange(120)]) for key in rng.sample(list(VALUES), 7)}
    rows = [
        {"task": f"t{rng.randrange(4)}", "passed": rng.choice([True, False, None, 1, "fail"])}
        | {k: rng.choice(VALUES[k]) for k in starts if n >= starts[k] and rng.random() < 0.8}
        for n in range(150)
    ]
    if rng.random() < 0.2:
        rng.choice(rows)["passed"] = "maybe"
    if rng.random() < 0.4:  # a note that is too large to copy only from the fourth record on
        notes = ["short"] * 3 + ["long" * 20_000, "short"]
        return [{"note": note, "samples": rows[n::5]} for n, note in enumerate(notes)]
    return rows


def imported(log, database):
    try:
        notes = import_logs(database, [log], ImportOptions(mapping=("task=task",))).notes
    except ReviewerError as error:
        return str(error)
    with closing(sqlite3.connect(database)) as db:
        tables = ("sample_rows", "tasks", "texts")
        return notes, [sorted(map(repr, db.execute(f"SELECT * FROM {name}"))) for name in tables]


@pytest.mark.parametrize("seed", range(20))
def test_where_a_batch_ends_changes_nothing(monkeypatch, seed):
    log, results = write_log(random_table(random.Random(seed))), []
    monkeypatch.setattr(batching, "_MOST_SECONDS", 60)
    for size in (1, 7, 256):
        monkeypatch.setattr(batching, "_MOST_ITEMS", size)
        results.append(imported(log, Path(f"{size}.db")))
    assert results[0] == results[1] == results[2]
    assert not isinstance(results[0], str) or "'maybe' in 'passed'" in results[0]


def test_every_column_reaches_its_own_field():
    named = ("run", "arm", "prompt", "output", "scorer_output", "expected", "error", "cluster")
    same = {name: name for name in (*named, "slice", "started_at")} | {"cost": 2, "latency": 3}
    setting = {name: name for name in Setting._fields} | {"temperature": 0.5}
    row = same | setting | {"sample": 4, "transcript": CHAT[:1]}
    rows = TableRows([9], {name: [value] for name, value in row.items()}, [{"more": 1}], [row])
    others = {
        "task": "t",
        "outcome": Outcome.FAIL,
        "slot": "4",
        "transcript": [{"role": "user", "text": "hi"}],
        "faults": (),
        "setting": Setting(**setting),
        "metadata": {"more": 1},
        "line": 9,
    }
    batch = as_attempts(rows, ["t"], [Outcome.FAIL])
    [attempt] = batch.attempts()
    assert list(map(list, AttemptColumns.of([attempt]))) == list(batch)
    assert {each.name: getattr(attempt, each.name) for each in fields(Attempt)} == same | others


@pytest.mark.parametrize(("total", "width"), [(0, 1), (1, 1), (23, 3), (4_200, 2), (2_100, 20)])
def test_bulk_inserts_store_every_value_in_order(total, width):
    rng = random.Random(total)
    columns = {
        "hashes": [rng.randbytes(TEXT_HASH_SIZE) for _ in range(total)],
        "some_hashes": [rng.choice([rng.randbytes(TEXT_HASH_SIZE), None]) for _ in range(total)],
        "blobs": [rng.randbytes(rng.choice([0, 3, TEXT_HASH_SIZE])) for _ in range(total)],
        "empty": [None] * total,
        "last_only": [n if n == total - 1 else None for n in range(total)],
    } | {f"text{c}": [f"{c}'{n}?" for n in range(total)] for c in range(width)}
    with closing(sqlite3.connect(":memory:")) as db:
        db.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 32_766)
        db.execute(f"CREATE TABLE t ({', '.join(columns)})")
        for statement in inserts("t", columns):
            db.execute(*statement)
        stored = db.execute("SELECT * FROM t ORDER BY rowid").fetchall()
    assert stored == list(zip(*columns.values(), strict=True))
