"""Many attempts at once, as a list for each field. An import works on these, which is quicker."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from reviewer.core.batches import batches
from reviewer.core.faults import AgentFault
from reviewer.core.samples import Attempt, Outcome, Setting
from reviewer.core.transcripts import Turn


class AttemptColumns(NamedTuple):
    """The fields of `Attempt`, in its order."""

    task: Sequence[str]
    outcome: Sequence[Outcome]
    run: Sequence[str | None]
    arm: Sequence[str | None]
    slot: Sequence[str | None]
    prompt: Sequence[str]
    output: Sequence[str]
    scorer_output: Sequence[str]
    expected: Sequence[str]
    error: Sequence[str | None]
    transcript: Sequence[list[Turn]]
    faults: Sequence[Sequence[AgentFault]]
    setting: Sequence[Setting]
    cluster: Sequence[str | None]
    slice: Sequence[str | None]
    started_at: Sequence[str | None]
    cost: Sequence[float | None]
    latency: Sequence[float | None]
    metadata: Sequence[dict[str, Any]]
    line: Sequence[int | None]

    @classmethod
    def of(cls, attempts: Sequence[Attempt]) -> "AttemptColumns":
        return cls(*zip(*map(attrgetter(*cls._fields), attempts), strict=True))

    def attempts(self) -> Iterator[Attempt]:
        return map(Attempt, *self)


@dataclass
class BatchedAttempts:
    """Attempts that are in columns already. Each becomes an `Attempt` only if that is asked for."""

    batches: Iterable[AttemptColumns]

    def __iter__(self) -> Iterator[Attempt]:
        for batch in self.batches:
            yield from batch.attempts()


def in_columns(attempts: Iterable[Attempt]) -> Iterable[AttemptColumns]:
    if isinstance(attempts, BatchedAttempts):
        return attempts.batches
    return map(AttemptColumns.of, batches(attempts))
