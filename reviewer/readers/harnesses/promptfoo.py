"""promptfoo: a row for each test, provider and prompt, and again for each repeat."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from reviewer.model.logs import ImportOptions, Log
from reviewer.model.samples import Attempt, Outcome, Setting
from reviewer.model.transcripts import spell_value
from reviewer.readers.candidate import Candidate
from reviewer.readers.messages import as_work, is_conversation, prompt_text
from reviewer.readers.scorers import Scoring
from reviewer.readers.values import Record, as_id, as_number, as_text, dig
from reviewer.text import count, shorten, storable

_FAILED_ASSERTION, _ERROR = 1, 2  # values of failureReason
_MODEL_GRADED = re.compile(
    r"rubric|model-graded|factuality|g-eval|relevance|context-(faithfulness|recall)|select-best"
    r"|goal-success|moderation|promptfoo:redteam"
)
_PROMPT_FILE = re.compile(r"(?:\S*/)?([\w.-]+\.\w+(?::\w+)?)(?:: |$)")
_ADDED_VARIABLE = re.compile(r"__|_conversation$|sessionId$")
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_LONGEST_TASK = 60
_LONGEST_PROMPT = 24


class _Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Test(_Model):
    description: Any = None
    vars: Record | None = None
    assertions: list[Record] | None = Field(default=None, alias="assert")
    options: Any = None
    threshold: Any = None

    @property
    def inputs(self) -> Record:
        """The variables, without those that promptfoo adds afresh on each repeat."""
        given = (self.vars or {}).items()
        return {k: v for k, v in given if not k.startswith("_") and k != "sessionId"}

    @property
    def fine_print(self) -> list[Any]:
        """What else can make two tests differ. A grader is left out, as it may hold state."""
        hidden = {k: v for k, v in (self.vars or {}).items() if not _ADDED_VARIABLE.match(k)}
        options = [dig(self.options, k) for k in ("prefix", "suffix", "transform", "transformVars")]
        keys = ("threshold", "weight", "transform", "config")
        tuning = [[each.get(key) for key in keys] for each in self.assertions or ()]
        return [hidden, options, tuning, self.threshold]

    @property
    def expected(self) -> str:
        return "\n".join(_spell_assertions(self.assertions))


class _Grade(_Model):
    passed: Any = Field(default=None, alias="pass")
    reason: Any = None
    assertion: Any = None
    component_results: list["_Grade"] | None = None


class _Row(_Model):
    provider: Record
    prompt: Record
    prompt_idx: int | None = None
    test_idx: int | None = None
    repeat_group_id: Any = None
    test_case: _Test | None = None
    vars: Record | None = None
    response: Any = None
    success: Any
    score: Any = None
    named_scores: Record | None = None
    grading_result: _Grade | None = None
    failure_reason: Any = None
    error: Any = None
    cost: Any = None
    latency_ms: Any = None

    @property
    def scores(self) -> Record:
        return (self.named_scores or {}) | {"success": self.success, "score": self.score}

    @property
    def checks(self) -> list[_Grade]:
        grade = self.grading_result
        return (
            [each for each in grade.component_results or [grade] if each.assertion] if grade else []
        )

    @property
    def real_error(self) -> str | None:
        """`error` also holds the reason for an ordinary failure."""
        if self.failure_reason == _ERROR:
            return as_text(self.error) or "An error that promptfoo did not describe."
        is_graded = self.grading_result or self.failure_reason == _FAILED_ASSERTION
        return None if is_graded or self.error == "No output" else as_text(self.error) or None


class _TableRow(_Model):
    test: _Test = _Test()


class _Table(_Model):
    body: list[_TableRow] = []


class _Results(_Model):
    timestamp: Any = None
    results: list[_Row]
    table: _Table | None = None


def recognises(candidate: Candidate) -> bool:
    return {"version", "results", "stats"} <= _unwrapped(candidate.first).keys()


def _unwrapped(document: Record) -> Record:
    inner = document.get("results")
    return inner if isinstance(inner, dict) else document


def read(candidate: Candidate, options: ImportOptions) -> Log:
    document = candidate.first
    results = _Results.model_validate(_unwrapped(document))
    # Rows are written as they finish. Each repeat has the next testIdx.
    rows = sorted(results.results, key=lambda row: row.test_idx or 0)
    scoring = Scoring(candidate, options)
    named = sorted({name for row in rows for name in row.named_scores or ()} - {"success", "score"})
    scorer = scoring.choose(["success", "score", *named]) or "success"
    tests = _tests(rows, results.table or _Table())
    _note_caveats(rows, tests, scoring)
    providers = dig(document, "config.providers")
    eval_id = as_id(document.get("evalId"))
    return candidate.log(
        _attempts(rows, tests, providers, scorer, scoring),
        scoring.notes,
        run=eval_id,
        first=results.timestamp,
        lineage=eval_id or as_id(results.timestamp),
    )


def _tests(rows: list[_Row], table: _Table) -> list[_Test]:
    """Find each row's test. Version 2 has them only in its table."""
    by_inputs = defaultdict(list)
    for table_row in table.body:
        by_inputs[spell_value(table_row.test.inputs)].append(table_row.test)

    def from_table(row: _Row) -> _Test:
        bare = _Test(vars=row.vars)
        checked = "\n".join(_spell_assertions([check.assertion for check in row.checks]))
        alike = by_inputs[spell_value(bare.inputs)]
        return max(alike, key=lambda test: test.expected == checked, default=bare)

    return [row.test_case or from_table(row) for row in rows]


def _note_caveats(rows: list[_Row], tests: list[_Test], scoring: Scoring) -> None:
    if cached := sum(bool(dig(row.response, "cached")) for row in rows):
        scoring.note(
            f"{count(cached, 'response')} came from promptfoo's cache, and a cached response is "
            "no fresh sample. Run promptfoo with --no-cache."
        )
    pairs = zip(rows, tests, strict=True)
    if free := sum(row.success is True and not (row.checks or t.assertions) for row, t in pairs):
        scoring.note(f"{count(free, 'sample')} passed with no assertion to meet.")
    kinds = {as_text(dig(check.assertion, "type")) for row in rows for check in row.checks}
    for kind in sorted(filter(_MODEL_GRADED.search, kinds)):
        scoring.judged_by_model(kind)


def _attempts(
    rows: list[_Row], tests: list[_Test], providers: Any, scorer: str, scoring: Scoring
) -> Iterator[Attempt]:
    tasks = _plainest([_task_names(t, r.repeat_group_id) for r, t in zip(rows, tests, strict=True)])
    arms = _plainest([_arm_names(row) for row in rows])
    repeats: Counter[tuple[str, str]] = Counter()
    for row, test, task, arm in zip(rows, tests, tasks, arms, strict=True):
        error = row.real_error
        output, turns = as_work(dig(row.response, "output"))
        latency = as_number(row.latency_ms)
        metadata = {
            "cached": bool(dig(row.response, "cached")),
            "vars": test.inputs,
            "named_scores": row.named_scores,
            "tokens": dig(row.response, "tokenUsage.total"),
            "finish_reason": dig(row.response, "finishReason"),
        }
        yield Attempt(
            task=task,
            outcome=Outcome.UNSCORED if error else scoring.outcome(row.scores.get(scorer)),
            arm=arm,
            slot=str(repeats[arm, task]),
            prompt=_prompt(row.prompt.get("raw")),
            output=output,
            transcript=turns,
            scorer_output="" if error else _report(row),
            expected=_filled(test.expected, row.vars or {}),
            error=error,
            setting=Setting(as_id(row.provider.get("id")), _temperature(row, providers)),
            cost=as_number(row.cost),
            latency=None if latency is None else latency / 1000,
            metadata={"score": row.score} | {k: v for k, v in metadata.items() if v},
        )
        repeats[arm, task] += 1
    scoring.finish()


def _plainest(choices: Sequence[tuple[str, ...]]) -> list[str]:
    """Give each thing the first of its names that no other has. Its last tells it apart."""
    owners = Counter(name for names in set(choices) for name in set(names))
    return [storable(next((n for n in names if owners[n] == 1), names[-1])) for names in choices]


def _task_names(test: _Test, group: Any) -> tuple[str, ...]:
    """Newer versions give a test's repeats a `group`, which says only where the test stood."""
    description = as_text(test.description).strip()
    values = ", ".join(as_text(value) for _, value in sorted(test.inputs.items())).strip()
    plain = _abridged(description or values or "test")
    fuller = _abridged(f"{description}: {values}") if description and values else plain
    facts = [description, test.inputs, test.expected, test.fine_print, group]
    return plain, fuller, *(f"{fuller} {_digest(facts[:end], 6)}" for end in (3, 4, 5))


def _abridged(text: str) -> str:
    line = " ".join(text.split())
    if len(line) <= _LONGEST_TASK:
        return line
    return f"{shorten(line, _LONGEST_TASK - 7)} {_digest(text, 6)}"


def _arm_names(row: _Row) -> tuple[str, ...]:
    provider = as_id(row.provider.get("label")) or as_id(row.provider.get("id")) or "provider"
    label = as_text(row.prompt.get("label") or row.prompt.get("display"))
    name = f"{provider}/{_prompt_name(label)}"
    # One provider can be listed twice with different options. Only the column tells them apart.
    return name, f"{name}-{_digest([row.provider.get('id'), label, row.prompt_idx], 4)}"


def _prompt_name(label: str) -> str:
    """A prompt that nobody labelled has its path, or its whole template, for a label."""
    if file := _PROMPT_FILE.match(label):
        return file[1]
    if re.fullmatch(rf"[\w .-]{{1,{_LONGEST_PROMPT}}}", label):
        return label
    words = "-".join(re.findall(r"\w+", label.lower()))
    if len(words) > _LONGEST_PROMPT:
        words = words[: _LONGEST_PROMPT + 1].rsplit("-", 1)[0]
    return f"{words or 'prompt'}-{_digest(label, 4)}"


def _digest(value: Any, length: int) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def _prompt(raw: Any) -> str:
    """A chat prompt is logged as JSON inside a string."""
    with suppress(TypeError, ValueError, RecursionError):
        if is_conversation(messages := json.loads(raw)):
            return prompt_text(messages)
    return prompt_text(raw)


def _filled(template: str, variables: Record) -> str:
    """Assertions are logged before their variables are put in."""
    return _PLACEHOLDER.sub(lambda match: as_text(variables.get(match[1], match[0])), template)


def _temperature(row: _Row, providers: Any) -> float | None:
    for owner in (row.prompt, row.provider):
        if (temperature := as_number(dig(owner, "config.temperature"))) is not None:
            return temperature
    found = {
        as_number(dig(provider, "config.temperature"))
        for provider in (providers if isinstance(providers, list) else ())
        if dig(provider, "id", provider) == row.provider.get("id")
        and (dig(provider, "label") or None) == (row.provider.get("label") or None)
    }
    return found.pop() if len(found) == 1 else None


def _report(row: _Row) -> str:
    checks = sorted(row.checks, key=lambda check: bool(check.passed))
    lines = [
        f"{'PASS' if check.passed else 'FAIL'} {as_text(dig(check.assertion, 'type'))}: "
        f"{as_text(check.reason)}"
        for check in checks
    ]
    reason = as_text(row.grading_result.reason if row.grading_result else row.error)
    # A threshold, or a missing output, fails a row without any one assertion saying so.
    if not row.success and reason and not any(reason in line for line in lines):
        lines.insert(0, f"FAIL {reason}")
    return "\n".join(lines) or reason


def _spell_assertions(assertions: Any) -> Iterable[str]:
    for assertion in assertions if isinstance(assertions, list) else ():
        kind, value = as_text(dig(assertion, "type")), dig(assertion, "value")
        if kind == "assert-set":
            yield from _spell_assertions(dig(assertion, "assert"))
            continue
        if (threshold := dig(assertion, "threshold")) is not None:
            kind += f" (threshold {spell_value(threshold)})"
        if value is None:
            yield kind
        else:
            yield f"{kind}: {value if isinstance(value, str) else spell_value(value)}"
