"""Turning attempts into what is stored of them, with hashes in place of their texts."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from reviewer.core.faults import faults_to_json
from reviewer.core.samples import Attempt, Outcome
from reviewer.store.text_batch import TextBatch

_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_WORDS = {outcome: outcome.value for outcome in Outcome}


class AttemptContents:
    """Serves one log. Its texts are kept in a `TextBatch`."""

    def __init__(self, texts: TextBatch) -> None:
        self._texts = texts
        # Not shared between logs: temperatures of 0 and 0.0 are equal, but are written apart.
        self._setting = lru_cache(maxsize=64)(lambda setting: _to_json(setting._asdict()))

    def of(self, attempts: list[Attempt]) -> Iterator[tuple[Any, ...]]:
        """Yield the fields of each one's `SampleContent`."""
        keep, recurring = self._texts.keep, self._texts.keep_recurring
        return zip(
            [a.slot for a in attempts],
            [_WORDS[a.outcome] for a in attempts],
            recurring([a.prompt for a in attempts]),
            keep([a.output for a in attempts]),
            keep([_to_json(a.transcript) if a.transcript else "" for a in attempts]),
            self._texts.keep_scorer_outputs([a.scorer_output for a in attempts]),
            recurring([a.expected for a in attempts]),
            keep([a.error or "" for a in attempts]),
            recurring([self._setting(a.setting) for a in attempts]),
            recurring([_to_json(a.metadata) if a.metadata else "" for a in attempts]),
            [a.cluster for a in attempts],
            [a.slice for a in attempts],
            [a.started_at for a in attempts],
            [a.cost for a in attempts],
            [a.latency for a in attempts],
            strict=False,
        )

    def faults(self, attempts: list[Attempt]) -> Iterable[bytes | None]:
        return self._texts.keep([faults_to_json(a.faults) if a.faults else "" for a in attempts])
