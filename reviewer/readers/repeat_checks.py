"""Checking that the rows of one task in one arm are repeats, and not things that differ."""

from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple
from zlib import crc32

import msgspec

from reviewer.core.attempt_columns import AttemptColumns
from reviewer.core.errors import ReviewerError, option
from reviewer.core.logs import ImportOptions, map_option
from reviewer.core.samples import Outcome, Setting
from reviewer.core.text import shorten
from reviewer.readers.column_names import TASK_ID_NAMES, normalised
from reviewer.readers.columns import ColumnMapping, mapping_of
from reviewer.readers.values import Record, as_id


class _ColumnKind(Enum):
    DATASET = auto()
    """It always tells tasks apart."""
    CATEGORY = auto()
    """It may tell tasks apart, or describe how a sample went."""
    ID = auto()
    """It may number tasks, or rows."""
    SETTING = auto()
    """It always tells arms apart."""
    OPTION = auto()
    """It may tell arms apart, or vary between repeats."""

    @property
    def field(self) -> str:
        return "arm" if self in (_ColumnKind.SETTING, _ColumnKind.OPTION) else "task"

    @property
    def is_certain(self) -> bool:
        return self in (_ColumnKind.DATASET, _ColumnKind.SETTING)


_KINDS = dict.fromkeys(TASK_ID_NAMES, _ColumnKind.CATEGORY) | {
    normalised(name): kind
    for kind, names in {
        _ColumnKind.DATASET: "dataset dataset_name dataset_id split data_split subset benchmark "
        "benchmark_name suite suite_name",
        _ColumnKind.CATEGORY: "category subcategory subject topic domain task_type language lang "
        "env env_name environment repo difficulty level",
        _ColumnKind.ID: "id idx uid qid name",
        _ColumnKind.SETTING: "agent agent_name agent_class agent_version scaffold harness variant "
        "condition treatment reasoning_effort effort thinking_budget thinking_level "
        "reasoning_level prompt_version prompt_variant prompt_name num_fewshot n_shot shots",
        _ColumnKind.OPTION: "temperature top_p top_k max_tokens provider config configuration "
        "setting experiment mode method strategy system system_prompt prompt_template template "
        "skill skills checkpoint quantization model_version",
    }.items()
    for name in names.split()
}
_ID_ENDINGS = ("sampleid", *(name for name in TASK_ID_NAMES if name.endswith("id")))
_MOST_TASKS = 20_000
"""Only so many are watched, to keep memory flat."""
_SECTIONS = ("config", "settings", "params", "parameters", "options", "metadata", "meta", "info")


@lru_cache(maxsize=1024)
def _kind(key: str) -> _ColumnKind | None:
    section, _, name = key.rpartition(".")
    kind = _KINDS.get(
        normalised(name), _ColumnKind.ID if normalised(name).endswith(_ID_ENDINGS) else None
    )
    return kind if not section or section == "parent" or (kind and kind.is_certain) else None


@lru_cache(maxsize=1)  # repeats tend to follow one another
def _checksum(prompt: str, expected: str) -> int:
    """Unlike `hash`, it is the same in every process."""
    return crc32(f"{prompt}\0{expected}".encode(errors="surrogatepass"))


class _ColumnDifference(NamedTuple):
    task: str
    values: tuple[Any, Any]
    is_conclusive: bool


class _ComparedRow(msgspec.Struct, array_like=True, gc=False):
    """The parts of a row that are compared. Only the first row of each task is kept."""

    values: Record
    slot: str | None
    question: int | None
    """A hash of its prompt and expected answer."""
    is_incomplete: bool
    """It is unscored or has an error, so it may lack its settings."""
    has_duplicate: bool = False
    """Another row has all the same values."""


_Group = tuple[str | None, str | None, str]
"""A run, an arm and a task."""
FirstRows = dict[_Group, _ComparedRow]


class RepeatFindings(msgspec.Struct):
    """What the rows of one file have shown so far."""

    first: FirstRows = {}
    differences: dict[str, _ColumnDifference] = {}
    tasks_with_ids: dict[str, tuple[_Group, _ColumnDifference]] = {}
    """Where an id differs, and no prompt says whether the task does."""
    mixed_task: str | None = None


def join(earlier: FirstRows, found: RepeatFindings) -> bool:
    """Add a file's first rows to those of earlier files, unless any differs. Tell which."""
    shared = _rows_of_named_runs(found)
    if any(_certain_differences(earlier.get(group, row), row) for group, row in shared):
        return False
    for group, row in shared:
        earlier.setdefault(group, row)
    return True


def _rows_of_named_runs(found: RepeatFindings) -> list[tuple[_Group, _ComparedRow]]:
    return [(group, row) for group, row in found.first.items() if row.values and group[0]]


def _certain_differences(earlier: _ComparedRow, row: _ComparedRow) -> list[str]:
    """Compare only datasets and settings, since each file numbers its own samples."""
    return [
        key
        for key, value in row.values.items()
        if earlier.values.get(key, value) != value and (kind := _kind(key)) and kind.is_certain
    ]


class RepeatChecker:
    """Watches the columns that no field has taken. Call `finish` after the last row."""

    def __init__(
        self,
        where: object,
        columns: ColumnMapping,
        options: ImportOptions,
        earlier: FirstRows,
        found: RepeatFindings,
    ) -> None:
        """`earlier` is shared by the files of one import, which may add to one run."""
        self._earlier = earlier
        self._where = where
        self._columns = columns
        self._options = options
        self._found = found
        self._first, self._differences = found.first, found.differences
        for group, row in _rows_of_named_runs(found):
            self._compare_across_files(group, row)

    def add(self, batch: AttemptColumns, rests: list[Record]) -> None:
        given_run, given_arm, first = self._options.run, self._options.arm, self._first
        names = zip(batch.run, batch.arm, batch.setting, batch.task, strict=True)
        for index, (run, arm, setting, task) in enumerate(names):
            group = (given_run or run, given_arm or arm or setting.model, task)
            if len(first) < _MOST_TASKS or group in first:
                has_values = rests[index] or setting.temperature is not None
                values = self._watched(rests[index], arm, setting) if has_values else {}
                self._add(group, values, batch, index)

    def _add(self, group: _Group, values: Record, batch: AttemptColumns, index: int) -> None:
        prompt, expected = batch.prompt[index], batch.expected[index]
        question = _checksum(prompt, expected) if prompt or expected else None
        first = self._first.get(group)
        if first and question == first.question and values == first.values:  # nearly every repeat
            first.has_duplicate = True
            return
        is_incomplete = batch.outcome[index] is Outcome.UNSCORED or bool(batch.error[index])
        row = _ComparedRow(values, batch.slot[index], question, is_incomplete)
        first = self._first.setdefault(group, row)
        if first is row and values and group[0]:
            self._compare_across_files(group, row)
        if first.is_incomplete:
            first.values = values | first.values
        if question != first.question and None not in (question, first.question):
            self._found.mixed_task = self._found.mixed_task or batch.task[index]
        if values == first.values:
            first.has_duplicate |= first is not row
            return
        for key in first.values | values:
            if first.values.get(key) != values.get(key):
                self._compare(key, first, row, group)

    def _watched(self, rest: Record, arm: str | None, setting: Setting) -> Record:
        """Return the values to compare. Where the log names arms, only top-level ones count."""
        found: Record = {}
        for key, value in rest.items():
            if arm is None and key in _SECTIONS and isinstance(value, dict):
                paths = ((f"{key}.{name}", inner) for name, inner in value.items())
                found |= {path: inner for path, inner in paths if _kind(path) and as_id(inner)}
            elif _kind(key) and as_id(value):
                found[key] = value
        if arm is None and setting.temperature is not None:
            found[self._columns.chosen["temperature"]] = setting.temperature
        return found

    def _compare_across_files(self, group: _Group, row: _ComparedRow) -> None:
        if (earlier := self._earlier.setdefault(group, row)) is not row:
            for key in _certain_differences(earlier, row):
                self._compare(key, earlier, row, group)

    def _compare(self, key: str, first: _ComparedRow, row: _ComparedRow, group: _Group) -> None:
        kind, values = _kind(key), (first.values.get(key), row.values.get(key))
        assert kind
        if None in values and (not kind.is_certain or (row.is_incomplete and values[1] is None)):
            return
        are_questions_known = None not in (first.question, row.question)
        is_other_question = are_questions_known and first.question != row.question
        are_numbered_apart = first.slot != row.slot
        is_conclusive = {
            _ColumnKind.CATEGORY: is_other_question
            or not (are_numbered_apart or are_questions_known),
            _ColumnKind.ID: is_other_question,
            _ColumnKind.OPTION: not are_numbered_apart,
        }.get(kind, True)
        difference = _ColumnDifference(group[2], values, is_conclusive)
        if is_conclusive or kind is not _ColumnKind.ID:
            if key not in self._differences or is_conclusive > self._differences[key].is_conclusive:
                self._differences[key] = difference
        elif not are_questions_known:
            self._found.tasks_with_ids.setdefault(key, (group, difference))

    def finish(self) -> list[str]:
        """Refuse to pool rows that differ, unless the user asked to. Return notes on doubts."""
        differences = self._differences.copy()
        for key, (group, difference) in self._found.tasks_with_ids.items():
            if self._first[group].has_duplicate:  # an id that recurs does not number rows
                differences[key] = difference._replace(is_conclusive=True)
            elif self._first[group].slot is None:
                differences.setdefault(key, difference)
        asked = {*mapping_of(self._options), *(["arm"] if self._options.arm else [])}
        refusals, notes = [], []
        for field in ("task", "arm"):
            found = {
                key: difference
                for key, difference in differences.items()
                if (kind := _kind(key)) and kind.field == field
            }
            conclusive = {key: each for key, each in found.items() if each.is_conclusive}
            found.pop(self._columns.chosen.get("temperature", ""), None)  # an arm lists these
            if conclusive and field not in asked:
                refusals.append(f"{self._explain(field, conclusive)} {self._to_pool(field)}")
            elif conclusive or found:
                explanation = self._explain(field, conclusive or found)
                notes.append(f"{self._where}: {explanation} They were read as repeats.")
        if refusals:
            raise ReviewerError(f"{self._where}: {' Also, '.join(refusals)}")
        if (mixed_task := self._found.mixed_task) and not notes:
            notes.append(
                f"{self._where}: rows of the task {shorten(mixed_task, 60)!r} differ in "
                "their prompt or expected answer. If they are not repeats, give "
                f"{map_option('task')} or {map_option('arm')}."
            )
        return notes

    def _explain(self, field: str, differences: dict[str, _ColumnDifference]) -> str:
        key, (task, values, _) = next(iter(differences.items()))
        shown = " and ".join(repr(shorten(as_id(value) or "", 30)) for value in values)
        chosen = self._columns.chosen
        base = chosen.get(field) or (chosen.get("model") if field == "arm" else None)
        keys = [*([base] if base else []), *differences]
        # A key that is mapped to one field is no longer guessed for another.
        kept = {f: chosen[f] for f in ("model", "temperature") if chosen.get(f) in keys}
        flags = option("map", {field: "+".join(keys), **kept})
        return (
            f"rows of the task {shorten(task, 60)!r} differ in {key} ({shown}). "
            f"If they are different {field}s, give {flags}."
        )

    def _to_pool(self, field: str) -> str:
        if field == "arm":
            return f"To pool them, give {option('arm', 'NAME')}."
        flag = map_option("task", self._columns.chosen["task"])
        return f"To pool them, give {flag}. The keys are {self._columns.keys}."
