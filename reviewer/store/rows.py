"""Samples as rows: how they are told apart, numbered and summed up. No SQL."""

from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import NamedTuple

from reviewer.model.samples import Outcome, Tally
from reviewer.model.summaries import Caveat

_OUTCOMES_KEPT = 40


class Content(NamedTuple):
    """All that a log says of a sample. The bytes are hashes of texts."""

    slot: str | None
    outcome: str
    prompt: bytes | None
    output: bytes | None
    transcript: bytes | None
    scorer_output: bytes | None
    expected: bytes | None
    error: bytes | None
    setting: bytes | None
    metadata: bytes | None
    cluster: str | None
    slice: str | None
    started_at: str | None
    cost: float | None
    latency: float | None

    def identity(self) -> str:
        """Hash what was attempted. A label outlives a change in the scorer's wording alone."""
        has_work = self.output or self.transcript
        first, second = (
            (self.output, self.transcript) if has_work else (self.scorer_output, self.error)
        )
        names = f"{self.slot}|{self.outcome}".encode()
        return sha256(_joined(names, self.prompt, first, second)).hexdigest()[:12]


CONTENT_COLUMNS = ", ".join(Content._fields)
TEXT_COLUMNS = Content._fields[2:10]


class Row(NamedTuple):
    source: int
    position: int
    content: Content


class Numbered(NamedTuple):
    number: int
    id: str
    row: Row


def _joined(name: bytes, a: bytes | None, b: bytes | None, c: bytes | None) -> bytes:
    return b"|".join((name, a or b"", b or b"", c or b""))


def number(rows: list[Row], source_order: Mapping[int, object]) -> list[Numbered]:
    """Give a task's rows the log's own numbers, or fresh ones where those are missing or collide.

    Neither numbers nor ids depend on the order in which the sources were imported.
    """
    rows = sorted(rows, key=lambda row: (source_order[row.source], row.position))
    slots = [row.content.slot or "" for row in rows]
    own = [int(slot) for slot in slots if slot.isdecimal() and len(slot) < 16]
    numbers = own if len(set(own)) == len(rows) else range(len(rows))
    seen: dict[str, int] = {}
    numbered = []
    for sample, row in zip(numbers, rows, strict=True):
        identity = row.content.identity()
        occurrence = seen[identity] = seen.get(identity, -1) + 1
        numbered.append(Numbered(sample, f"{identity}.{occurrence}", row))
    return sorted(numbered)


class TaskFacts(NamedTuple):
    """The columns of `tasks` that follow from its samples."""

    passes: int
    fails: int
    unscored: int
    rank: float
    outcomes: str
    caveats: str
    cluster: str | None
    digest: str


def sum_up(samples: list[Numbered]) -> TaskFacts:
    contents = [sample.row.content for sample in samples]
    outcomes = "".join([content.outcome[0] for content in contents])
    tally = Tally(*map(outcomes.count, "pfu"))
    evidence = sorted(
        _joined(sample.id.encode(), c.scorer_output, c.error, c.expected)
        for sample, c in zip(samples, contents, strict=True)
    )
    return TaskFacts(
        *tally,
        rank=1 - 1e-9 if tally.rate is None else tally.rate,
        outcomes=outcomes[:_OUTCOMES_KEPT],
        caveats=" ".join(_caveats(contents)),
        cluster=min((content.cluster for content in contents if content.cluster), default=None),
        digest=sha256(b"".join(evidence)).hexdigest()[:16],
    )


def _caveats(contents: list[Content]) -> Iterable[Caveat]:
    if len(contents) == 1:
        yield Caveat.ONE_SAMPLE
    scored = [content for content in contents if content.outcome != Outcome.UNSCORED]
    if len({content.prompt for content in scored if content.prompt}) > 1:
        yield Caveat.MIXED_PROMPTS
    outputs = [(content.output, content.transcript) for content in scored]
    if len(outputs) > 1 and len(set(outputs)) == 1 and any(outputs[0]):
        yield Caveat.IDENTICAL_OUTPUTS
