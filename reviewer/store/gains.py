"""What fixing each cause would gain an arm."""

from typing import NamedTuple

from reviewer.model.samples import Pin
from reviewer.store import arms
from reviewer.store.database import Database

TASK_ORDER = "coalesce((SELECT -gain FROM temp.task_gains WHERE ranked_task = id), 0)"

# A row for each task and cause, or task and unlabelled evidence, with the rise in its pass rate.
_SHARES = """
WITH found (task_id, name, signature, failures) AS (
    SELECT task_id, cause, NULL, count(DISTINCT sample_id) FROM task_labels GROUP BY task_id, cause
    UNION ALL
    SELECT task_id, name, signature, unlabelled FROM suggested_groups
    WHERE unlabelled AND signature != ''
), shares AS (
    SELECT found.*, 1.0 * failures / (passes + fails) AS rise,
           CASE WHEN signature IS NULL THEN name END AS cause
    FROM found CROSS JOIN tasks ON id = task_id WHERE arm_id = ?
)
"""


class Total(NamedTuple):
    name: str
    signature: str | None
    tasks: int
    failures: int
    rise: float
    """Summed over its tasks."""


def totals(db: Database, pin: Pin) -> list[Total]:
    rows = db.execute(
        f"{_SHARES} SELECT min(name), signature, count(DISTINCT task_id), sum(failures), sum(rise) "
        "FROM shares GROUP BY cause, signature ORDER BY round(sum(rise), 9) DESC, 3 DESC, 1",
        [arms.find_id(db, pin)],
    )
    return list(map(Total._make, rows))


def tasks_of(db: Database, pin: Pin, name: str, signature: str | None) -> list[tuple[str, int]]:
    """Return the tasks of a cause or of some evidence, each with its number of such failures."""
    return db.execute(
        f"{_SHARES} SELECT task, sum(failures) FROM shares JOIN tasks ON id = task_id "
        "WHERE signature = ? OR cause = ? GROUP BY task_id ORDER BY 2 DESC, sort_name",
        [arms.find_id(db, pin), signature, None if signature else name],
    ).fetchall()


def rank_tasks(db: Database, pin: Pin) -> None:
    """Give each task the gain of its weightiest cause; once, so that the order holds still."""
    db.execute(
        "CREATE TEMP TABLE IF NOT EXISTS task_gains (ranked_task INTEGER PRIMARY KEY, arm_id, gain)"
    )
    arm_id = arms.find_id(db, pin)
    if db.value("SELECT arm_id FROM temp.task_gains") != arm_id:
        db.execute("DELETE FROM temp.task_gains")
        db.execute(
            f"{_SHARES} INSERT INTO temp.task_gains SELECT task_id, ?, max(gain) FROM (SELECT "
            "task_id, round(sum(rise) OVER (PARTITION BY cause, signature), 9) AS gain FROM shares)"
            " GROUP BY task_id",
            [arm_id, arm_id],
        )


def forget_ranks(db: Database) -> None:
    db.execute("DROP TABLE IF EXISTS temp.task_gains")
