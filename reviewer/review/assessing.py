"""A rule's status, from measurements alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from reviewer.model.rules import RuleStatus
from reviewer.model.samples import Pin, Tally, sum_tallies
from reviewer.model.summaries import ArmSummary, TaskResult
from reviewer.review import pairs
from reviewer.review.workspace import Workspace
from reviewer.stats.changes import newcombe
from reviewer.stats.effects import Effect, all_keep
from reviewer.store import arms
from reviewer.text import count, listing

IsLoaded = Callable[[ArmSummary], bool | None]
"""Tells whether an arm had the rule. None where its library's commit cannot be looked at."""


@dataclass(frozen=True)
class Trial:
    """How a rule's tasks did in one arm."""

    arm: ArmSummary
    is_loaded: bool | None
    results: dict[str, TaskResult]

    @property
    def tallies(self) -> list[Tally]:
        return [result.tally for result in self.results.values()]

    @property
    def total(self) -> Tally:
        return sum_tallies(self.tallies)


@dataclass(frozen=True)
class Measurement:
    base: Pin
    other: Pin
    effect: Effect
    is_selected: bool
    """The baseline is where the miss was found, so some of the rise may be chance."""

    def __str__(self) -> str:
        before, after = self.effect.pooled
        return (
            f"{self.base} {before} → {self.other} {after}, rise {newcombe(before, after)}, "
            f"p = {self.effect.p_value:.3g}"
        )


@dataclass
class Assessment:
    status: RuleStatus = RuleStatus.UNMEASURED
    reason: str = "no run has arms with and without it that differ in nothing else"
    more_samples: int | None = None
    trials: list[Trial] = field(default_factory=list)
    """Those with no start time by name, then the rest by time. Import order differs by machine."""
    measurements: list[Measurement] = field(default_factory=list)

    @property
    def recurrences(self) -> list[tuple[Pin, str]]:
        loaded = (trial for trial in self.trials if trial.is_loaded)
        return [
            (t.arm.pin, task)
            for t in loaded
            for task, r in t.results.items()
            if not all_keep([r.tally])
        ]


def assess(workspace: Workspace, links: list[tuple[Pin, str]], is_loaded: IsLoaded) -> Assessment:
    tasks = list(dict.fromkeys(task for _, task in links))
    trials = []
    every = [workspace.arm(pin) for pin in workspace.pins()]
    for arm in every:
        results = {
            t: r for t, r in arms.results(workspace.db, arm.pin, tasks).items() if r.tally.scored
        }
        if results and not arm.is_superseded:
            trials.append(Trial(arm, is_loaded(arm), results))
    trials.sort(key=lambda trial: trial.arm.started_at or "")
    found_in = {pin for pin, _ in links}
    assessment = Assessment(trials=trials, measurements=list(_measurements(trials, found_in)))
    _judge_by_pairs(assessment)
    _judge_by_later_runs(assessment, [arm for arm in every if arm.pin in found_in])
    return assessment


def measure(base: Trial, other: Trial, found_in: set[Pin]) -> Measurement | None:
    """Return what two comparable arms show of a rule, if it can have the credit."""
    found = pairs.differences(base.arm, other.arm, base.results, other.results)
    if base.is_loaded is not False or not other.is_loaded or not pairs.library_alone_differs(found):
        return None
    # A task that was written from the rule, and passes without it, can show nothing.
    both = [(r, other.results[t]) for t, r in base.results.items() if t in other.results]
    telling = [(old, new) for old, new in both if not (old.is_from_rule and all_keep([old.tally]))]
    effect = Effect([old.tally for old, _ in telling], [new.tally for _, new in telling])
    pins = (base.arm.pin, other.arm.pin)
    return Measurement(*pins, effect, base.arm.pin in found_in) if telling else None


def _measurements(trials: list[Trial], found_in: set[Pin]) -> Iterator[Measurement]:
    """Measure each arm with the rule against the library before it, or else against none."""
    bases = sorted(trials, key=lambda trial: bool(trial.arm.recorded("library_commit")))[::-1]
    for other in trials:
        comparable = (base for base in bases if not pairs.obstacle(base.arm, other.arm))
        found = (measure(base, other, found_in) for base in comparable)
        if measurement := next(filter(None, found), None):
            yield measurement


def _judge_by_pairs(assessment: Assessment) -> None:
    measurements = assessment.measurements
    confirming = [m for m in measurements if m.effect.status is RuleStatus.CONFIRMED]
    if not measurements:
        if unknown := [str(t.arm.pin) for t in assessment.trials if t.is_loaded is None]:
            assessment.reason = f"no clone here has the library commit of {listing(unknown, 3)}"
        return
    deciding = (confirming or measurements)[-1]
    assessment.status, assessment.reason = deciding.effect.status, str(deciding)
    if assessment.status is RuleStatus.INCONCLUSIVE:
        more = assessment.more_samples = deciding.effect.samples_to_settle()
        assessment.reason += (
            f"; at these rates, {count(more, 'more sample')} of each task in each arm would "
            "settle it"
            if more
            else "; at these rates more samples would not settle it, since it falls short of keep"
        )
    if deciding.is_selected:
        assessment.reason += "; the miss was found in that baseline, so measure both arms afresh"


def _judge_by_later_runs(assessment: Assessment, origins: list[ArmSummary]) -> None:
    confirmed = {
        m.other for m in assessment.measurements if m.effect.status is RuleStatus.CONFIRMED
    }
    found: dict[RuleStatus, Trial] = {}
    was_confirmed = False
    for trial in sorted(assessment.trials, key=_wary_place):
        arm, keeps = trial.arm, all_keep(trial.tallies)
        if trial.is_loaded:
            found.pop(RuleStatus.REGRESSED, None)
            if was_confirmed and not keeps:
                found[RuleStatus.REGRESSED] = trial
        elif trial.is_loaded is False and trial.total.scored > 1 and _succeeds(arm, origins):
            found.pop(RuleStatus.RETIRABLE, None)
            if keeps:
                found[RuleStatus.RETIRABLE] = trial
        was_confirmed |= arm.pin in confirmed
    if found:
        assessment.status, trial = found.popitem()
        assessment.more_samples = None
        assessment.reason = (
            f"{trial.total} in {trial.arm.pin}, "
            + ("with the rule loaded" if trial.is_loaded else "without the rule")
            + "; it has no start time, and is taken to be later" * (not trial.arm.started_at)
        )


def _wary_place(trial: Trial) -> int:
    """Put an arm with no start time before or after the rest, so that it hides no failure."""
    if trial.arm.started_at:
        return 1
    if trial.is_loaded:
        return 0 if all_keep(trial.tallies) else 2
    return 3 if all_keep(trial.tallies) else 4


def _succeeds(arm: ArmSummary, origins: list[ArmSummary]) -> bool:
    """Tell whether an arm is of another model than the misses, and not known to be earlier."""
    return bool(arm.models and origins) and all(
        origin.models not in ([], arm.models)
        and origin.pin.run != arm.pin.run
        and not (arm.started_at and origin.started_at and arm.started_at < origin.started_at)
        for origin in origins
    )
