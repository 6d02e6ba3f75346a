"""What a judge or an auditor is shown: two answers without their origin, in a random order."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BlindPair:
    prompt: str
    first: str
    second: str
    """Empty where there is no baseline, and one answer is judged alone."""
