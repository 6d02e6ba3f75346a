"""Arms, and the summary that is kept of each."""

import json
from collections import Counter
from itertools import groupby
from operator import itemgetter

from reviewer.model.logs import Source
from reviewer.model.samples import Pin, Setting, Tally
from reviewer.model.summaries import ArmSummary, Caveat
from reviewer.stats.intervals import accuracy_interval
from reviewer.store.database import Database
from reviewer.text import natural_key


def find_id(db: Database, pin: Pin) -> int | None:
    arm_id: int | None = db.value("SELECT id FROM arms WHERE run = ? AND arm = ?", pin)
    return arm_id


def ensure(db: Database, pin: Pin) -> int:
    db.execute("INSERT OR IGNORE INTO arms (run, arm) VALUES (?, ?)", pin)
    arm_id = find_id(db, pin)
    assert arm_id is not None
    return arm_id


def drop_if_empty(db: Database, arm_id: int) -> bool:
    if is_empty := not db.value("SELECT 1 FROM tasks WHERE arm_id = ?", [arm_id]):
        db.execute("DELETE FROM sources WHERE arm_id = ?", [arm_id])
        db.execute("DELETE FROM arms WHERE id = ?", [arm_id])
    return is_empty


def pins(db: Database) -> list[Pin]:
    found = map(Pin._make, db.execute("SELECT run, arm FROM arms"))
    return sorted(found, key=lambda pin: (natural_key(pin.run), natural_key(pin.arm), pin))


def summary(db: Database, pin: Pin) -> ArmSummary:
    stored = json.loads(db.value("SELECT summary FROM arms WHERE run = ? AND arm = ?", pin))
    interval = stored["accuracy_interval"]
    return ArmSummary(
        pin,
        tallies={Tally(*tally): tasks for *tally, tasks in stored["tallies"]},
        accuracy_interval=tuple(interval) if interval else None,
        settings=[Setting(**setting) for setting in stored["settings"]],
        caveats={Caveat(caveat): tasks for caveat, tasks in stored["caveats"].items()},
    )


def summarise(db: Database, arm_id: int, pin: Pin) -> ArmSummary:
    """Compute an arm's summary from its tasks, and keep it."""
    tallies = db.execute(
        "SELECT passes, fails, unscored, count(*) FROM tasks WHERE arm_id = ? GROUP BY 1, 2, 3",
        [arm_id],
    ).fetchall()
    units = db.execute(
        "SELECT coalesce(cluster, id), passes, fails FROM tasks WHERE arm_id = ? "
        "ORDER BY cluster, task",
        [arm_id],
    )
    clusters = ([Tally(*row[1:]) for row in unit] for _, unit in groupby(units, itemgetter(0)))
    settings = db.column(
        "SELECT body FROM texts WHERE hash IN (SELECT setting FROM samples "
        "JOIN tasks ON tasks.id = task_id WHERE arm_id = ?) ORDER BY body",
        [arm_id],
    )
    caveats = db.column("SELECT caveats FROM tasks WHERE arm_id = ? AND caveats != ''", [arm_id])
    stored = {
        "tallies": tallies,
        "accuracy_interval": accuracy_interval(clusters),
        "settings": [json.loads(setting) for setting in settings],
        "caveats": Counter(sorted(caveat for found in caveats for caveat in found.split())),
    }
    db.execute("UPDATE arms SET summary = ? WHERE id = ?", [json.dumps(stored), arm_id])
    return summary(db, pin)


def sources(db: Database, run: str) -> list[Source]:
    found = db.execute(
        "SELECT DISTINCT name, sha256, flags FROM sources JOIN arms ON arms.id = arm_id "
        "WHERE run = ? ORDER BY 1, 2, 3",
        [run],
    )
    return [Source(name, sha256, tuple(json.loads(flags))) for name, sha256, flags in found]
