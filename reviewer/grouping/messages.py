"""The gist of a failure: its first message, without what varies from run to run."""

import re

from reviewer.diff.lines import display_lines
from reviewer.diff.pointers import first_failure
from reviewer.model.samples import Sample

_PLACE = re.compile(r"\S+\.\w+:\d+(:\d+)?:?|^E\s+")


def gist(sample: Sample) -> str:
    lines = [line for line in display_lines(sample.scorer_output or sample.error or "") if line]
    if not lines:
        return ""
    index = first_failure(lines)
    if "panicked at" in lines[index] and index + 1 < len(lines):
        index += 1
    return " ".join(_PLACE.sub("", lines[index][:300]).split())


_NOISE = re.compile(r"/tmp/[^/\s]+|0x[0-9a-f]{6,}|\d+(\.\d+)? ?m?s\b")


def without_noise(text: str) -> str:
    return _NOISE.sub("_", text)
