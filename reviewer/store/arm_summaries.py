"""Bringing the summary of an arm up to date with the tasks that an import's draft changes."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from reviewer.core.samples import Tally
from reviewer.core.stats.intervals import Spread, interval_of_spread, spread_of_rates
from reviewer.core.text import shorten
from reviewer.store import arms
from reviewer.store.database import Database

_FIRST_SAMPLES = 500
_KIND = "passes, fails, unscored, caveats, cluster NOT NULL"
_ALL_TASKS = f"SELECT {_KIND}, count(*) FROM tasks WHERE arm_id = ?1 GROUP BY 1, 2, 3, 4, 5"
_CHANGED_TASKS = f"""
SELECT {_KIND}, count(*) FROM new_tasks WHERE arm_id = ?1 GROUP BY 1, 2, 3, 4, 5 UNION ALL
SELECT {_KIND}, -count(*) FROM gone_tasks CROSS JOIN main.tasks USING (id) WHERE arm_id = ?1
GROUP BY 1, 2, 3, 4, 5
"""


def update(db: Database, arm_id: int, *, has_only_gained: bool) -> None:
    """If the arm `has_only_gained` samples, the tasks that are as they were are not read."""
    before = json.loads(db.value("SELECT summary FROM arms WHERE id = ?", [arm_id]) or "{}")
    if not has_only_gained or "clustered" not in before:
        before = {}
    tallies = Counter({Tally(*tally): tasks for *tally, tasks in before.get("tallies", ())})
    caveats = Counter[str](before.get("caveats", {}))
    clustered = before.get("clustered", 0)
    kinds = db.execute(_CHANGED_TASKS if before else _ALL_TASKS, [arm_id]).fetchall()
    for *tally, found, has_cluster, tasks in kinds:
        tallies[Tally(*tally)] += tasks
        caveats.update(dict.fromkeys(found.split(), tasks))
        clustered += has_cluster * tasks
    counts = sorted((+tallies).items())
    spread = _spread_of_clusters(db, arm_id) if clustered else _spread_of_tasks(counts)
    first = list(islice(_samples(db, arm_id), _FIRST_SAMPLES))
    constants = _constants(db, {metadata for metadata, _ in first if metadata})
    stored = {
        "constants": constants,
        "started_at": min((time for _, time in first if time is not None), default=None),
        "tallies": [(*tally, tasks) for tally, tasks in counts],
        "clustered": clustered,
        "accuracy_interval": interval_of_spread(spread, sum(t.scored * n for t, n in counts)),
        "variance": spread.variance * spread.tasks if spread else 0,
        "settings": _settings(db, arm_id, before.get("settings")),
        "caveats": dict(sorted((+caveats).items())),
    }
    db.execute(
        "UPDATE arms SET summary = ?, rescored_from = ? WHERE id = ?",
        [json.dumps(stored), constants.get("rescored_from"), arm_id],
    )


def _spread_of_tasks(counts: list[tuple[Tally, int]]) -> Spread | None:
    rates = [(tally.rate, tasks) for tally, tasks in counts if tally.rate is not None]
    if not (total := sum(tasks for _, tasks in rates)):
        return None
    mean = sum(rate * tasks for rate, tasks in rates) / total
    return Spread(mean, sum((rate - mean) ** 2 * tasks for rate, tasks in rates), total, total)


def _spread_of_clusters(db: Database, arm_id: int) -> Spread | None:
    units = db.execute(
        "SELECT coalesce(cluster, id), passes, fails FROM tasks WHERE arm_id = ? "
        "ORDER BY cluster, task",
        [arm_id],
    )
    return spread_of_rates(arms.clustered(units))


def _settings(db: Database, arm_id: int, before: list[Any] | None) -> list[Any]:
    tasks = "tasks" if before is None else "new_tasks"
    bodies = db.column(
        "SELECT body FROM texts WHERE hash IN (SELECT DISTINCT setting FROM main.sample_rows "
        f"WHERE task_id IN (SELECT id FROM {tasks} WHERE arm_id = ?))",
        [arm_id],
    )
    bodies += (json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in before or ())
    return [json.loads(body) for body in sorted(set(bodies))]


def _samples(db: Database, arm_id: int) -> Iterator[tuple[bytes | None, str | None]]:
    """Yield the metadata and the start of an arm's first samples."""
    tasks = "SELECT id, task FROM tasks WHERE arm_id = ? ORDER BY task LIMIT ?"
    sql = "SELECT metadata, started_at FROM main.sample_rows WHERE task_id = ? LIMIT ?"
    for task_id in db.column(tasks, [arm_id, _FIRST_SAMPLES]):
        yield from db.execute(sql, [task_id, _FIRST_SAMPLES]).fetchall()


def _constants(db: Database, hashes: set[bytes]) -> dict[str, str]:
    """Return what is the same in all of some samples' metadata."""
    agreed: set[tuple[str, str]] | None = None
    for digest in hashes:
        body = db.value("SELECT body FROM texts WHERE hash = ?", [digest])
        pairs = set(_flattened(json.loads(body)))
        if not (agreed := pairs if agreed is None else agreed & pairs):
            break
    return dict(sorted(agreed or ())[:100])


def _flattened(metadata: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in metadata.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, shorten(value if isinstance(value, str) else json.dumps(value), 500)
