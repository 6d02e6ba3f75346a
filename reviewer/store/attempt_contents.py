"""Turning attempts into what is stored of them, with hashes in place of their texts."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any, TypeVar

from reviewer.core.attempt_columns import AttemptColumns
from reviewer.core.faults import faults_to_json
from reviewer.core.samples import Outcome
from reviewer.store.text_batch import TextBatch

T = TypeVar("T")

_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_WORDS = {outcome: outcome.value for outcome in Outcome}


class AttemptContents:
    """Serves one log. Its texts are kept in a `TextBatch`."""

    def __init__(self, texts: TextBatch) -> None:
        self._texts = texts
        # Not shared between logs: temperatures of 0 and 0.0 are equal, but are written apart.
        self._setting = lru_cache(maxsize=64)(lambda setting: _to_json(setting._asdict()))

    def of(self, batch: AttemptColumns) -> Iterator[tuple[Any, ...]]:
        """Yield the fields of each attempt's `SampleContent`."""
        texts = self._texts
        return zip(
            batch.slot,
            map(_WORDS.__getitem__, batch.outcome),
            texts.keep_recurring(batch.prompt),
            texts.keep(batch.output),
            self._keep_as(_to_json, batch.transcript),
            texts.keep_scorer_outputs(batch.scorer_output),
            texts.keep_recurring(batch.expected),
            texts.keep(batch.error),
            texts.keep_recurring(list(map(self._setting, batch.setting))),
            self._keep_as(_to_json, batch.metadata),
            batch.cluster,
            batch.slice,
            batch.started_at,
            batch.cost,
            batch.latency,
            strict=False,
        )

    def faults(self, batch: AttemptColumns) -> Iterable[bytes | None]:
        return self._keep_as(faults_to_json, batch.faults)

    def _keep_as(self, write: Callable[[T], str], values: Sequence[T]) -> Iterable[bytes | None]:
        if not any(values):
            return repeat(None)
        return self._texts.keep_recurring([write(value) if value else "" for value in values])
