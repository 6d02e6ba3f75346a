"""Inspect AI's logs. Other programs write the format loosely, so only its skeleton is checked."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter

from reviewer.errors import ReviewerError
from reviewer.model.logs import ImportOptions, Log
from reviewer.model.samples import Attempt, Outcome, Setting, Tally
from reviewer.readers.candidate import Candidate
from reviewer.readers.harnesses import inspect_files
from reviewer.readers.harnesses.inspect_files import Contents
from reviewer.readers.harnesses.loose import as_object, as_objects, as_stamp, total
from reviewer.readers.messages import as_turns, content_text, prompt_text
from reviewer.readers.scorers import Scoring
from reviewer.readers.values import Record, as_id, as_number, as_slot, as_text, dig
from reviewer.text import shorten

_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_ENDINGS = {
    "started": "was killed or is still running",
    "cancelled": "was cancelled",
    "error": "stopped at an error",
}

_Id = Annotated[str, BeforeValidator(as_id)]
# R writes an empty object as [], and null as {}.
_Scores = Annotated[dict[str, Record], BeforeValidator(lambda value: value or {})]
_Messages = Annotated[list[Record], BeforeValidator(lambda value: value or [])]


class _Eval(BaseModel):
    task: _Id
    model: _Id
    task_id: Any = None
    run_id: Any = None
    created: Any = None
    model_generate_config: Any = None
    scorers: Any = None


class _Header(BaseModel):
    eval: _Eval
    status: str = "started"
    plan: Any = None
    results: Any = None
    stats: Any = None
    error: Any = None


class _Sample(BaseModel):
    id: _Id
    epoch: Any = 1
    input: Any = None
    target: Any = None
    messages: _Messages = []
    output: Any = None
    scores: _Scores = {}
    error: Any = None
    limit: Any = None
    metadata: Any = None
    events: Any = None
    model_usage: Any = None
    started_at: Any = None
    total_time: Any = None
    working_time: Any = None


# Keyed by its place in the log, so that a fault says which sample has it.
_PLACED_SAMPLE = TypeAdapter(dict[str, _Sample], config=ConfigDict(title="its"))


def recognises(candidate: Candidate) -> bool:
    if inspect_files.is_archive(candidate):
        return True
    with suppress(ReviewerError):
        first = candidate.first
        return dig(first, "eval.task") is not None and bool({"status", "plan"} & first.keys())
    return False


def read(candidate: Candidate, options: ImportOptions) -> Log:
    if inspect_files.is_archive(candidate):
        contents = inspect_files.of_archive(candidate)
    else:
        contents = inspect_files.of_document(candidate, candidate.first)
    header = _Header.model_validate(contents.header)
    job = _job_id(header.eval) or candidate.sha256
    scoring = Scoring(candidate, options)
    if ending := _ENDINGS.get(header.status):
        cause = shorten(as_text(dig(header.error, "message")), 200)
        scoring.note(f"{candidate} {ending}{cause and f' ({cause})'}, so samples may be missing.")
    return candidate.log(
        _attempts(header, contents, scoring, options.scorer),
        scoring.notes,
        run=f"{header.eval.task.rpartition('/')[2]}-{job[:6]}",
        lineage=job,
        version=_version(header, contents.size),
    )


def _job_id(spec: _Eval) -> str | None:
    """A retry keeps the task's id. But vitals writes a hash there, which separate runs share."""
    task_id = as_id(spec.task_id)
    is_hash = re.fullmatch("[0-9a-f]{22}", task_id or "")
    return task_id if task_id and not is_hash else as_id(spec.run_id)


def _version(header: _Header, size: int) -> str:
    """Order a job's logs: by try, and within one as it grows, ends and is scored further."""
    created = as_stamp(header.eval.created)
    if header.status == "started":
        return f"{created} 0 {size:09}"
    ended = as_stamp(dig(header.stats, "completed_at"))
    return f"{created} 1 {ended} {len(as_objects(dig(header.results, 'scores'))):04}"


def _samples(contents: Contents) -> Iterator[_Sample]:
    for place, sample in contents.samples():
        yield _PLACED_SAMPLE.validate_python({place: sample})[place]


def _attempts(
    header: _Header, contents: Contents, scoring: Scoring, wanted: str | None
) -> Iterator[Attempt]:
    scorers = _scorers(header, contents, wanted)
    chosen = (scoring.choose(list(scorers)) if scorers else None) or ""
    scorer = scorers.get(chosen, "")
    temperature = dig(header.plan, "config.temperature")
    if temperature is None:
        temperature = dig(header.eval.model_generate_config, "temperature")
    setting = Setting(header.eval.model, as_number(temperature))
    outcomes: Counter[Outcome] = Counter()
    for sample in _samples(contents):
        score = sample.scores.get(scorer, {})
        if score and _is_judged_by_model(sample, scorer):
            scoring.judged_by_model(scorer)
        value = _values(scorer, score).get(chosen)
        outcome = scoring.outcome(_GRADES.get(value, value) if isinstance(value, str) else value)
        outcomes[outcome] += 1
        yield _attempt(header.eval.task, sample, scorer, outcome, setting)
    rate = Tally(*(outcomes[outcome] for outcome in Outcome)).rate
    headline = _headline(header, scorer, chosen)
    if rate is not None and headline is not None and abs(headline - rate) > 0.001:
        scoring.note(
            f"{rate:.3g} of the samples of {header.eval.task} with {header.eval.model} pass. "
            f"By another rule, the log's own figure is {headline:.3g}."
        )
    scoring.finish()


def _attempt(
    task: str, sample: _Sample, scorer: str, outcome: Outcome, setting: Setting
) -> Attempt:
    start = _first_reply(sample.messages)
    replies = sample.messages[start:]
    is_agent_run = len(replies) > 1 or any(reply.get("tool_calls") for reply in replies)
    output = _output(sample, replies)
    return Attempt(
        task=f"{task}/{sample.id}",
        outcome=outcome,
        slot=as_slot(sample.epoch),
        # Solvers add system messages, templates and choices to the dataset's input.
        prompt=prompt_text(sample.messages[:start] or sample.input),
        output=output,
        transcript=as_turns(sample.messages) if is_agent_run else [],
        scorer_output=_scorer_output(sample, scorer, output) if scorer in sample.scores else "",
        expected=as_text(sample.target),
        error=_error(sample),
        setting=setting,
        started_at=as_stamp(sample.started_at) or None,
        cost=_usage(sample, "total_cost"),
        latency=as_number(sample.total_time),
        metadata=_metadata(sample, reply=None if is_agent_run else dig(replies, "0")),
    )


def _scorers(header: _Header, contents: Contents, wanted: str | None) -> dict[str, str]:
    """Map each name that `--scorer` may take to its scorer, reading as few samples as that takes.

    Only a sample shows whether a score is a dictionary, and any sample may lack a score.
    """
    declared = [as_text(s.get("scorer")) for s in as_objects(dig(header.results, "scores"))]
    declared = declared or [as_text(s.get("name")) for s in as_objects(header.eval.scorers)]
    names: dict[str, dict[str, None]] = {}
    for sample in _samples(contents):
        for scorer, score in sample.scores.items():
            names.setdefault(scorer, {}).update(dict.fromkeys(_values(scorer, score)))
        has_wanted = not wanted or any(wanted in found for found in names.values())
        if names and all(map(names.get, [*declared, *names])) and has_wanted:
            break
    order = [scorer for scorer in (*declared, *names) if scorer in names]
    return {name: scorer for scorer in order for name in names.get(scorer) or [scorer]}


def _values(scorer: str, score: Record) -> Record:
    value = score.get("value")
    if isinstance(value, dict):
        return {f"{scorer}.{key}": inner for key, inner in value.items()}
    return {} if value is None or value != value else {scorer: value}


def _is_judged_by_model(sample: _Sample, scorer: str) -> bool:
    """Scorers run last and in turn, so a model's event belongs to the last one that began."""
    running = None
    for event in as_objects(sample.events):
        if event.get("type") == "scorer":
            running = event.get("name")
        elif event.get("event") == "model" and running == scorer:
            return True
    return "model_graded" in scorer or bool(dig(sample.scores[scorer], "metadata.grading"))


def _first_reply(messages: list[Record]) -> int:
    """The assistant's turns in a few-shot input are part of the prompt."""
    is_reply = [m.get("role") == "assistant" and m.get("source") != "input" for m in messages]
    return is_reply.index(True) if any(is_reply) else len(messages)


def _output(sample: _Sample, replies: list[Record]) -> str:
    """Older logs lack `completion`. Make it as Inspect does, so a converted log reads the same."""
    if completion := dig(sample.output, "completion"):
        return as_text(completion)
    last = next((m for m in reversed(replies) if m.get("role") == "assistant"), None)
    content = dig(dig(sample.output, "choices.0.message", last), "content")
    return content_text(_parts(content, "text") if as_objects(content) else content)


def _scorer_output(sample: _Sample, scorer: str, output: str) -> str:
    score = sample.scores[scorer]
    answer, explanation = (as_text(score.get(key)).strip() for key in ("answer", "explanation"))
    target = as_text(sample.target)
    values = _values(scorer, score)
    # Many scorers repeat the whole output, and `grading` repeats the judge's explanation.
    facts = {
        "answer": "" if answer == output.strip() and not _is_brief(answer) else answer,
        "target": target if _is_brief(target) else "",
        "reason": score.get("reason"),
    }
    details = {k: v for k, v in as_object(score.get("metadata")).items() if k != "grading"}
    lines = [
        f"{name}: {text}"
        for name, value in (*facts.items(), *details.items(), *values.items())
        if (text := as_text(value))
    ]
    is_echo = explanation in ("", answer, output.strip())
    return "\n".join(lines if is_echo else [explanation, "", *lines])


def _is_brief(text: str) -> bool:
    return len(text) <= 200


def _error(sample: _Sample) -> str | None:
    parts = [as_text(dig(sample.error, "message", sample.error))]
    if kind := dig(sample.limit, "type"):
        limit = as_number(dig(sample.limit, "limit"))
        parts.append(f"Reached the {kind} limit{f' of {limit:,.12g}' if limit else ''}.")
    if (stop := dig(sample.output, "choices.0.stop_reason")) in ("max_tokens", "model_length"):
        parts.append(f"The reply was cut short ({stop}).")
    parts += (as_text(dig(sample.output, "error")), as_text(dig(sample.error, "traceback")))
    return "\n".join(filter(None, parts)).rstrip() or None


def _usage(sample: _Sample, key: str) -> float | None:
    return total(dig(usage, key) for usage in as_object(sample.model_usage).values())


def _metadata(sample: _Sample, reply: Record | None) -> Record:
    tokens = {k: _usage(sample, k) for k in ("input_tokens", "output_tokens", "reasoning_tokens")}
    thoughts = _parts(dig(reply, "content"), "reasoning")
    facts = {
        **{kind: round(amount) for kind, amount in tokens.items() if amount},
        "working_time": as_number(sample.working_time),
        "reasoning": "\n".join(
            as_text(part.get("summary" if part.get("redacted") else "reasoning"))
            for part in thoughts
        ).strip(),
    }
    return {name: value for name, value in facts.items() if value} | as_object(sample.metadata)


def _headline(header: _Header, scorer: str, chosen: str) -> float | None:
    """Return Inspect's own figure, which gives partial credit and is a mean of means."""
    for score in as_objects(dig(header.results, "scores")):
        if score.get("scorer") == scorer and chosen in (scorer, f"{scorer}.{score.get('name')}"):
            metric = dig(score, "metrics.accuracy") or dig(score, "metrics.mean")
            return as_number(dig(metric, "value"))
    return None


def _parts(content: Any, kind: str) -> list[Record]:
    return [part for part in as_objects(content) if part.get("type") == kind]
