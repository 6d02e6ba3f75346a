"""Rows of a table as attempts. They are converted a column at a time, which is far quicker."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from types import NoneType
from typing import Any, NamedTuple

from reviewer.core.attempt_columns import AttemptColumns
from reviewer.core.samples import Outcome, Setting
from reviewer.core.transcripts import Turn
from reviewer.readers.messages import as_output_or_transcript, as_transcript, prompt_text
from reviewer.readers.values import (
    Record,
    as_id,
    as_number,
    as_sample_number,
    as_text,
    may_be_thousands,
)

_setting = lru_cache(maxsize=64)(Setting)
_MEASURES = ("temperature", "cost", "latency")


class TableRows(NamedTuple):
    """Some rows, with their values as they were written."""

    lines: Sequence[int]
    columns: dict[str, list[Any]]
    """Each field's values, for the fields that the table has. A row without one has None."""
    rests: list[Record]
    """Of each row, what no field has taken."""
    row_fields: list[Iterable[str]]
    """Of each row, the fields that had a column when it was read."""

    def column(self, field: str) -> list[Any]:
        return self.columns.get(field) or [None] * len(self.lines)

    def fields(self, index: int) -> Record:
        return {field: self.columns[field][index] for field in self.row_fields[index]}

    def has_only_text(self, field: str) -> bool:
        return set(map(type, self.column(field))) == {str}

    def converted(self, field: str, convert: Callable[[Any], Any]) -> list[Any]:
        """Convert a column of short values, each of them once where equal ones are alike."""
        if not (column := self.columns.get(field)):
            return [None] * len(self.lines)
        if set(map(type, column)) <= {str, int, NoneType}:  # but 1, 1.0 and true are equal too
            convert = {value: convert(value) for value in set(column)}.__getitem__
        return list(map(convert, column))

    def texts(self, field: str, convert: Callable[[Any], str] = as_text) -> list[str]:
        if not (column := self.columns.get(field)):
            return [""] * len(self.lines)
        return column if self.has_only_text(field) else list(map(convert, column))


def as_attempts(rows: TableRows, tasks: list[str], outcomes: list[Outcome]) -> AttemptColumns:
    measures = {field: rows.converted(field, _as_measure) for field in _MEASURES}
    outputs, transcripts = _outputs_and_transcripts(rows)
    settings = map(
        _setting,
        *(measures.get(field) or rows.converted(field, as_id) for field in Setting._fields),
    )
    return AttemptColumns(
        task=tasks,
        outcome=outcomes,
        run=rows.converted("run", as_id),
        arm=rows.converted("arm", as_id),
        slot=rows.converted("sample", as_sample_number),
        prompt=rows.texts("prompt", prompt_text),
        output=outputs,
        scorer_output=rows.texts("scorer_output"),
        expected=rows.texts("expected"),
        error=rows.converted("error", _as_error),
        transcript=transcripts,
        faults=[()] * len(tasks),
        setting=list(settings),
        cluster=rows.converted("cluster", as_id),
        slice=rows.converted("slice", as_id),
        started_at=rows.converted("started_at", as_id),
        cost=measures["cost"],
        latency=measures["latency"],
        metadata=_metadata(rows, measures),
        line=rows.lines,
    )


def _as_error(value: Any) -> str | None:
    return as_text(value or None) or None


def _as_measure(value: Any) -> float | None:
    return None if may_be_thousands(value) else as_number(value)


def _outputs_and_transcripts(rows: TableRows) -> tuple[list[str], list[list[Turn]]]:
    written = rows.column("transcript")
    transcripts = [[] if value is None else as_transcript(value) for value in written]
    if "output" not in rows.columns or rows.has_only_text("output"):
        return rows.columns.get("output") or [""] * len(written), transcripts
    outputs = []
    for value, transcript in zip(rows.columns["output"], transcripts, strict=True):
        output, replies = as_output_or_transcript(value)
        outputs.append(output)
        if replies and not any(turn in transcript for turn in replies):
            transcript += replies
    return outputs, transcripts


def _metadata(rows: TableRows, measures: dict[str, list[float | None]]) -> list[Record]:
    metadata = [_with_own_metadata(rest) if rest else {} for rest in rows.rests]
    unclear: dict[int, Record] = {}  # such as a temperature of "default": kept, but not guessed at
    for field in measures.keys() & rows.columns.keys():
        for index, value in enumerate(rows.columns[field]):
            if measures[field][index] is None and as_id(value):
                unclear.setdefault(index, {})[field] = value
    for index, kept in unclear.items():  # in the row's own order, since the metadata is hashed
        metadata[index] |= {field: kept[field] for field in rows.row_fields[index] if field in kept}
    return metadata


def _with_own_metadata(rest: Record) -> Record:
    rest = rest.copy()
    return rest.pop("metadata") | rest if isinstance(rest.get("metadata"), dict) else rest
