"""From what a user names to a rule, and from a linked rule to where it is today."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from reviewer.errors import ReviewerError
from reviewer.model.rules import LinkState, Rule, text_hash
from reviewer.rules import passages
from reviewer.rules.passages import Passage
from reviewer.rules.repository import Repository

_LINES = re.compile(r"(.+):(\d{1,9})(?:-(\d{1,9}))?")


def resolve(target: str, base: Path = Path()) -> tuple[Repository, Passage]:
    """Read `FILE`, `FILE#HEADING` or `FILE:FROM-TO`, following symbolic links to the real file."""
    readings = list(_readings(target))
    name, heading, lines = next((r for r in readings if os.path.isfile(base / r[0])), readings[-1])
    if not os.path.isfile(file := base / name):
        raise ReviewerError(f"There is no file {name}. Give FILE, FILE#HEADING or FILE:FROM-TO.")
    repository = Repository(file.resolve())
    path = file.resolve().relative_to(repository.folder).as_posix()
    if (content := repository.read(path)) is None:
        raise ReviewerError(f"{file} is not a text file of at most 1 MB, so it cannot be a rule.")
    if heading is not None:
        passage = passages.section(path, content, heading)
    elif lines:
        passage = passages.line_range(path, content, *lines)
    else:
        passage = passages.whole(path, content)
    if not passage.text.strip():
        raise ReviewerError(f"{target} is empty. Write the rule first.")
    return repository, passage


def _readings(target: str) -> Iterator[tuple[str, str | None, tuple[int, int] | None]]:
    """File names and headings may hold # and : themselves."""
    yield target, None, None
    if match := _LINES.fullmatch(target):
        yield match[1], None, (int(match[2]), int(match[3] or match[2]))
    for mark in reversed(list(re.finditer("#", target))):
        yield target[: mark.start()], target[mark.end() :], None


def rule_at(repository: Repository, passage: Passage, rule_id: str | None = None) -> Rule:
    return Rule(
        id=rule_id or text_hash(f"{repository.root_commit}\0{passage.address}\0{passage.text}")[:8],
        repository=repository.root_commit,
        path=passage.path,
        heading=passage.heading,
        lines=passage.lines,
        commit=repository.commit_holding(passage.path, passage.text),
        text=passage.text,
        text_hash=text_hash(passage.text),
    )


class Whereabouts(NamedTuple):
    state: LinkState
    passage: Passage | None


def follow(repository: Repository, rule: Rule) -> Whereabouts:
    """Find a rule in the working tree, by its text and else by its place."""
    content = repository.read(rule.path)
    if content is not None and (passage := _unchanged(rule, rule.path, content)):
        state = LinkState.SAME if passage.lines == rule.lines else LinkState.MOVED
        return Whereabouts(state if rule.commit else LinkState.UNCOMMITTED, passage)
    for path in repository.files_holding(max(rule.text.split("\n"), key=len)[:200]):
        if passage := _unchanged(rule, path, repository.read(path) or ""):
            return Whereabouts(LinkState.MOVED if rule.commit else LinkState.UNCOMMITTED, passage)
    if content is not None and (passage := _in_its_place(rule, content)):
        return Whereabouts(LinkState.EDITED, passage)
    return Whereabouts(LinkState.GONE, None)


def _like(rule: Rule, path: str, content: str) -> list[Passage]:
    return passages.sections(path, content) if rule.heading else [passages.whole(path, content)]


def _unchanged(rule: Rule, path: str, content: str) -> Passage | None:
    if not rule.lines:
        return next((p for p in _like(rule, path, content) if p.text == rule.text), None)
    if (offset := content.find(rule.text)) < 0:
        return None
    first = content.count("\n", 0, offset) + 1
    return Passage(path, rule.text, None, (first, first + rule.lines[1] - rule.lines[0]), first)


def _in_its_place(rule: Rule, content: str) -> Passage | None:
    if not rule.lines:
        return next((p for p in _like(rule, rule.path, content) if p.heading == rule.heading), None)
    from rapidfuzz.fuzz import partial_ratio_alignment

    found = partial_ratio_alignment(rule.text[:2000], content, score_cutoff=70)
    if found is None:
        return None
    first = content.count("\n", 0, found.dest_start + 1) + 1
    last = min(first + rule.text.count("\n"), content.rstrip("\n").count("\n") + 1)
    return passages.line_range(rule.path, content, min(first, last), last)
