"""What a pair of arms shows of a rule."""

from collections.abc import Sequence
from dataclasses import dataclass

from reviewer.model.rules import RuleStatus
from reviewer.model.samples import Tally, sum_tallies
from reviewer.model.screening import DEFAULT_EPSILON, Screening, screen
from reviewer.stats.changes import fisher, newcombe

_LEVEL = 0.05
_MOST_SAMPLES = 300


def all_keep(tallies: Sequence[Tally]) -> bool:
    return all(screen(tally, DEFAULT_EPSILON) is Screening.KEEP for tally in tallies)


@dataclass(frozen=True)
class Effect:
    """The tallies of a rule's tasks without it and with it. Each has a scored sample."""

    before: Sequence[Tally]
    after: Sequence[Tally]

    @property
    def pooled(self) -> tuple[Tally, Tally]:
        return sum_tallies(self.before), sum_tallies(self.after)

    @property
    def p_value(self) -> float:
        return fisher(*self.pooled)

    @property
    def status(self) -> RuleStatus:
        """A gain is useful if it removes at least half of the failures."""
        before, after = self.pooled
        has_risen = after.passes * before.scored > before.passes * after.scored
        if has_risen and all_keep(self.after) and self.p_value < _LEVEL:
            return RuleStatus.CONFIRMED
        if newcombe(before, after).high < before.fails / before.scored / 2:
            return RuleStatus.INEFFECTIVE
        return RuleStatus.INCONCLUSIVE

    def samples_to_settle(self) -> int | None:
        """Return how many more, of each task in each arm, would settle it at the rates so far."""

        def grown(tallies: Sequence[Tally], more: int) -> list[Tally]:
            gains = ((t, round(more * t.passes / t.scored)) for t in tallies)
            return [Tally(t.passes + gain, t.fails + more - gain) for t, gain in gains]

        for more in range(1, _MOST_SAMPLES + 1):
            effect = Effect(grown(self.before, more), grown(self.after, more))
            if effect.status is not RuleStatus.INCONCLUSIVE:
                return more
        return None
