"""What lists show of arms and tasks, without any sample's text."""

from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction

from reviewer.model.reviews import Status
from reviewer.model.samples import Outcome, Pin, Setting, Tally
from reviewer.model.screening import DEFAULT_EPSILON, Decision, Screening


class Caveat(StrEnum):
    """A reason to doubt what a task's pass rate seems to say."""

    ONE_SAMPLE = "one-sample"
    MIXED_PROMPTS = "mixed-prompts"
    IDENTICAL_OUTPUTS = "identical-outputs"

    @property
    def finding(self) -> str:
        return {
            Caveat.ONE_SAMPLE: "one sample",
            Caveat.MIXED_PROMPTS: "different prompts",
            Caveat.IDENTICAL_OUTPUTS: "identical outputs",
        }[self]

    @property
    def consequence(self) -> str:
        return {
            Caveat.ONE_SAMPLE: "it takes repeats to show grouping",
            Caveat.MIXED_PROMPTS: "the samples may not be repeats of one task",
            Caveat.IDENTICAL_OUTPUTS: "a cache can fake a tight group",
        }[self]


@dataclass(frozen=True)
class ArmSummary:
    pin: Pin
    tallies: dict[Tally, int]
    """How many tasks have each tally."""
    accuracy_interval: tuple[float, float] | None
    settings: list[Setting]
    caveats: dict[Caveat, int]

    @property
    def models(self) -> list[str]:
        return sorted({s.model for s in self.settings if s.model})

    @property
    def temperatures(self) -> list[float | None]:
        found = {s.temperature for s in self.settings}
        return sorted(found, key=lambda temperature: (temperature is None, temperature))

    def describe_temperature(self) -> str:
        return ", ".join("not recorded" if t is None else f"{t:g}" for t in self.temperatures)


@dataclass(frozen=True)
class TaskSummary:
    task: str
    tally: Tally
    outcomes: list[Outcome]
    """Of the first samples only, where there are many."""
    caveats: list[Caveat]
    status: Status = Status.UNDECIDED
    decision: Decision | None = None
    disagreement: bool = False
    causes: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    suggestion: str = ""
    """Such as "1 group" or "7 of 8"; empty until it has been worked out."""
    why: str = ""
    """Of the largest suggested group."""


class Order(StrEnum):
    WORST = "worst first"
    GAIN = "most gain"
    FAILURES = "most failures"
    NAME = "name"


class Standing(StrEnum):
    """The filters on a task's decision, beside the decisions themselves."""

    TO_DECIDE = "to decide"
    NEEDS_RULE = "zeroable, no rule"
    DISAGREEMENT = "disagreement"
    STALE = "stale"
    CONFLICT = "conflict"


@dataclass(frozen=True)
class QueueView:
    """Which of an arm's tasks are listed, and in what order."""

    pin: Pin
    epsilon: Fraction = DEFAULT_EPSILON
    text: str = ""
    screening: Screening | None = None
    standing: Standing | Decision | None = None
    order: Order = Order.WORST

    @property
    def is_filtered(self) -> bool:
        return bool(self.text or self.screening or self.standing)
