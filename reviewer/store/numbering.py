"""What follows from the rows of one task: their ids, their numbers and its totals. No SQL."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from reviewer.core.summaries import Caveat
from reviewer.store.sample_rows import SampleRow

_OUTCOMES_KEPT = 40
_position = attrgetter("position")
_work = attrgetter("output", "transcript")

NumberedRow = tuple[int, str, SampleRow]
"""A row with its sample's number and id."""


def number(rows: list[SampleRow], source_order: Mapping[int, object]) -> list[NumberedRow]:
    """Give a task's rows the log's own numbers, or fresh ones where those are missing or collide.

    Neither numbers nor ids depend on the order in which the sources were imported.
    """
    if len(source_order) == 1:
        rows = sorted(rows, key=_position)
    else:
        rows = sorted(rows, key=lambda row: (source_order[row.source], row.position))
    numbers = _numbers(tuple([row.content.slot for row in rows]))
    return sorted(zip(numbers, _ids(rows), rows, strict=True))


@lru_cache(maxsize=1)  # most tasks of a log are numbered alike
def _numbers(slots: tuple[str | None, ...]) -> Sequence[int]:
    own = [int(slot) for slot in slots if slot and slot.isdecimal() and len(slot) < 16]
    return own if len(set(own)) == len(slots) else range(len(slots))


def _ids(rows: list[SampleRow]) -> list[str]:
    """Hash the prompt, work and outcome, so that labels survive a reworded scorer output."""
    hashes = []
    for row in rows:
        content = row.content
        first, second = content.output, content.transcript
        if not first and not second:
            first, second = content.scorer_output, content.error
        start = f"{content.slot}|{content.outcome}".encode()
        parts = (start, content.prompt or b"", first or b"", second or b"")
        hashes.append(sha256(b"|".join(parts)).hexdigest()[:12] + ".0")
    if len(set(hashes)) == len(hashes):
        return hashes
    seen: defaultdict[str, Iterator[int]] = defaultdict(count)
    return [f"{each[:-1]}{next(seen[each])}" for each in hashes]


class TaskTotals(NamedTuple):
    """The columns of `tasks` that follow from its samples."""

    passes: int
    fails: int
    unscored: int
    rank: float
    outcomes: str
    caveats: str
    cluster: str | None
    digest: str


def task_totals(samples: list[NumberedRow]) -> TaskTotals:
    outcomes, evidence, clusters, scored = "", [], [], []
    for _, sample_id, row in samples:
        c = row.content
        outcomes += c.outcome[0]
        parts = (sample_id.encode(), c.scorer_output or b"", c.error or b"", c.expected or b"")
        evidence.append(b"|".join(parts))
        if c.cluster:
            clusters.append(c.cluster)
        if c.outcome != "unscored":
            scored.append(c)
    passes, fails = outcomes.count("p"), outcomes.count("f")
    caveats = []
    if len(samples) == 1:
        caveats.append(Caveat.ONE_SAMPLE)
    if len({c.prompt for c in scored if c.prompt}) > 1:
        caveats.append(Caveat.MIXED_PROMPTS)
    if len(scored) > 1 and any(work := _work(scored[0])) and all(_work(c) == work for c in scored):
        caveats.append(Caveat.IDENTICAL_OUTPUTS)
    rank = passes / len(scored) if scored else 1 - 1e-9
    cluster = min(clusters) if clusters else None
    digest = sha256(b"".join(sorted(evidence))).hexdigest()[:16]
    shown, unscored = outcomes[:_OUTCOMES_KEPT], len(samples) - len(scored)
    return TaskTotals(passes, fails, unscored, rank, shown, " ".join(caveats), cluster, digest)
