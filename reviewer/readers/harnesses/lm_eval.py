"""lm-evaluation-harness: a file for each task, with a line for each document and filter."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict
from rapidfuzz.distance import Prefix

from reviewer.model.logs import ImportOptions, Log
from reviewer.model.samples import Attempt, Setting
from reviewer.model.transcripts import spell_value
from reviewer.readers import json_records
from reviewer.readers.candidate import Candidate
from reviewer.readers.files import NotALogError
from reviewer.readers.scorers import Scoring
from reviewer.readers.values import Record, as_id, as_number, as_text, dig
from reviewer.text import shorten, storable

_FILE_NAME = re.compile(r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+)")
_LONGEST_ANSWER = 300


class _Scorer(NamedTuple):
    metric: str
    filter: str

    def __str__(self) -> str:
        return f"{self.metric},{self.filter}"


class _Line(BaseModel):
    model_config = ConfigDict(extra="allow")

    doc_id: int | str
    doc: Any = None
    target: Any = None
    arguments: dict[str, Record] | list[list[Any]] = []
    resps: list[Any]
    filtered_resps: list[Any]
    filter: str = ""
    metrics: list[str] | None = None

    @property
    def scores(self) -> Record:
        rest = self.model_extra or {}
        names = self.metrics or [name for name in rest if not name.endswith("_hash")]
        return {name: rest.get(name) for name in names}

    @property
    def requests(self) -> list[list[Any]]:
        """Each is a context, and then either a continuation to weigh or options to generate by."""
        if isinstance(self.arguments, list):
            return self.arguments
        return [list(request.values()) for request in self.arguments.values()]


def recognises(candidate: Candidate) -> bool:
    return {"doc_id", "doc", "resps", "filtered_resps"} <= candidate.first.keys()


def read(candidate: Candidate, options: ImportOptions) -> Log:
    scorers = _scorers(candidate)
    wanted = (name for name, each in scorers.items() if options.scorer in (each.metric, str(each)))
    scoring = Scoring(candidate, replace(options, scorer=next(wanted, options.scorer)))
    if not scorers:
        reason = "none of its metrics gives each sample a score"
        raise NotALogError(candidate, reason, "Import a task that has one, such as an accuracy.")
    scorer = scorers[scoring.choose(list(scorers)) or ""]
    named = _FILE_NAME.fullmatch(candidate.stem)
    task, time = named.groups() if named else (candidate.stem, None)
    model = _model(candidate, time) if time else None
    if not model and not options.arm:
        scoring.note("No lm-eval results file or folder names the model. Name it with --arm.")
    attempts = _attempts(candidate, storable(task), model, scorer, scoring)
    return candidate.log(attempts, scoring.notes, run=time, first=candidate.first)


def _lines(candidate: Candidate) -> Iterator[tuple[int, _Line]]:
    seen: Counter[int | str] = Counter()
    for number, record in json_records.records(candidate):
        line = _Line.model_validate(record)
        if not line.filter:  # older versions repeat a document for each filter, and name none
            seen[line.doc_id] += 1
            line.filter = f"filter-{seen[line.doc_id]}"
        yield number, line


def _scorers(candidate: Candidate) -> dict[str, _Scorer]:
    """Read the whole file, since one filter's lines come after all those of the one before."""
    found = {
        _Scorer(metric, line.filter): None
        for _, line in _lines(candidate)
        for metric, score in line.scores.items()
        # For one sample, "perplexity" holds a log-likelihood, which is no verdict.
        if isinstance(score, int | float) and metric != "perplexity"
    }
    has_filters = len({scorer.filter for scorer in found}) > 1
    return {str(scorer) if has_filters else scorer.metric: scorer for scorer in found}


def _model(candidate: Candidate, time: str) -> str | None:
    folder = candidate.path.absolute().parent
    for path in sorted(folder.glob(f"*_{time}.json")):
        is_plain_file = path.is_file() and not path.is_symlink()
        if is_plain_file and (model := as_id(dig(json_records.load(path), "model_name"))):
            return model
    # lm-eval names the folder after the model, with "__" for a slash. Any other may be anyone's.
    return as_id(folder.name.replace("__", "/")) if "__" in folder.name else None


def _attempts(
    candidate: Candidate, task: str, model: str | None, scorer: _Scorer, scoring: Scoring
) -> Iterator[Attempt]:
    for number, line in _lines(candidate):
        if line.filter != scorer.filter:
            continue
        scores = line.scores
        is_weighed = isinstance(dig(line.requests, "0.1"), str)
        prompt, output, answer = _weighed(line) if is_weighed else _generated(line)
        target = as_text(line.target)
        score = scores.get(scorer.metric)
        outcome = scoring.outcome(score, number)
        report = [
            f"{outcome.name} {scorer.metric}: {spell_value(score)}",
            f"Answer: {shorten(answer, _LONGEST_ANSWER)}",
            f"Target: {shorten(spell_value(target), _LONGEST_ANSWER)}",
        ]
        yield Attempt(
            task=f"{task}/{as_id(line.doc_id)}",
            outcome=outcome,
            prompt=prompt,
            output=output,
            scorer_output="\n".join(report),
            expected=target,
            setting=Setting(model, as_number(dig(line.requests, "0.1.temperature"))),
            slice=task,
            metadata={"filter": line.filter, "scores": scores, "doc": line.doc},
            line=number,
        )
    scoring.finish()


def _generated(line: _Line) -> tuple[str, str, str]:
    """Return the prompt, the reply, and what the filter took from the reply."""
    reply = dig(line.resps, "0.0", dig(line.resps, "0"))
    answer = spell_value(dig(line.filtered_resps, "0"))
    return as_text(dig(line.requests, "0.0")), as_text(reply), answer


def _weighed(line: _Line) -> tuple[str, str, str]:
    """Return the prompt, each choice with its log-likelihood, and the likeliest choice."""
    requests = line.requests
    contexts = [as_text(dig(request, "0")) for request in requests]
    # In some tasks, it is the contexts that differ from choice to choice.
    prompt = contexts[0][: Prefix.similarity(min(contexts), max(contexts))]
    choices = [
        spell_value(context.removeprefix(prompt) + as_text(dig(request, "1")))
        for context, request in zip(contexts, requests, strict=True)
    ]
    weights = [as_number(dig(line.resps, f"{index}.0.0")) for index in range(len(choices))]
    rows = (f"{i}: {choice}  log-likelihood {weights[i]}" for i, choice in enumerate(choices))
    known = {index: weight for index, weight in enumerate(weights) if weight is not None}
    best = max(known, key=known.__getitem__, default=None)
    answer = "none" if best is None else f"{best}: {choices[best]} is the likeliest"
    return prompt, "\n".join(rows), answer
