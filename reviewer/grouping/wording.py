"""A group in words: why its members are together, a name for it, and how to know it again."""

import re
import textwrap
from collections.abc import Sequence

from reviewer.grouping import noise
from reviewer.grouping.evidence import Evidence
from reviewer.text import count, listing, natural_key

_LONGEST_NAME = 90


def _gist(evidence: Evidence) -> str:
    if evidence.values:
        got, wanted = (_cut(value, 32) or "nothing" for value in evidence.values)
        return f"{got} instead of {wanted}"
    if evidence.culprit:
        return f"{evidence.message} at `{evidence.culprit}`"
    return (
        evidence.check if noise.is_vague(evidence.message) and evidence.check else evidence.message
    )


def _cut(text: str, length: int) -> str:
    return textwrap.shorten(text, length, placeholder="") or text[:length]


def _tests(evidence: Evidence) -> list[str]:
    return sorted((test.rpartition("::")[2] for test in evidence.tests), key=natural_key)


def why(group: Sequence[Evidence], size: int) -> str:
    typical = group[0]
    if typical.is_blank:
        return "the scorer says nothing to tell them by" if size > 1 else "the scorer says nothing"
    same = "same " * (size > 1)
    if typical.flaw:
        return typical.flaw
    if typical.calls:
        return f"{same}first fault: {typical.message}"
    if typical.tests and all(evidence.tests == typical.tests for evidence in group):
        tests = _tests(typical)
        which = f"test, {tests[0]}" if len(tests) == 1 else count(len(tests), "test")
        return f"{same}{which}: {_gist(typical)}"
    if typical.check and all(evidence.check == typical.check for evidence in group):
        return f"{same}check: {_gist(typical)}"
    is_exact = len({_gist(evidence) for evidence in group}) == 1
    what = "result" if typical.values else "error"
    return f"{same if is_exact else 'similar '}{what}: {_gist(typical)}"


def _is_general(evidence: Evidence) -> bool:
    """A wrong value means something only in its own task. An error means the same in any."""
    return bool(evidence.flaw or evidence.calls) or (
        evidence.is_crash and not noise.is_vague(evidence.message)
    )


def name(task: str, evidence: Evidence) -> str:
    if evidence.is_blank:
        return _cut(f"{task}: unexplained", _LONGEST_NAME)
    if evidence.flaw or evidence.calls:
        return _cut(evidence.flaw or evidence.calls[0], _LONGEST_NAME)
    gist = _gist(evidence)
    if noise.is_vague(gist) and evidence.tests and not evidence.values:
        gist = f"fails {listing(_tests(evidence), 2)}"
    return _cut(gist if _is_general(evidence) else f"{task[-40:]}: {gist}", _LONGEST_NAME).rstrip(
        ":,"
    )


def signature(task: str, evidence: Evidence) -> str:
    if evidence.is_blank:
        return ""
    if evidence.flaw or evidence.calls:
        return evidence.flaw or evidence.calls[0]
    if _is_general(evidence):
        return f"{re.sub(r'[0-9]+', '0', evidence.message)}\n{evidence.culprit}"
    return "\n".join([task, *(_tests(evidence) or [evidence.check, _gist(evidence)])])
