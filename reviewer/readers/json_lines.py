"""JSON Lines, whose last line may be half written."""

import codecs
import io
import json
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, BinaryIO, TextIO

import msgspec

from reviewer.core.errors import ReviewerError
from reviewer.readers import limits
from reviewer.readers.files import (
    CutShortError,
    HalfWrittenError,
    LinePlace,
    LogFile,
    UnreadableError,
    is_cut_character,
)
from reviewer.readers.json_values import check_values, decode, is_too_deep, syntax_error
from reviewer.readers.values import JsonFloat

_decode_quickly = msgspec.json.Decoder(float_hook=JsonFloat).decode
_NESTING = frozenset((dict, list))
_NEWLINE = ord("\n")


def values(file: LogFile, encoding: str) -> Iterator[tuple[int, Any]]:
    """Yield the value on each line that is not blank, with the line's number."""
    try:
        with file.open() as stream:
            if codecs.lookup(encoding).name.startswith("utf-8"):
                yield from _utf8_values(file, stream, encoding)
            else:
                yield from _text_values(file, stream, encoding, after=0)
    except HalfWrittenError as error:
        file.leave_out(error)


def lines(file: LogFile, encoding: str, errors: str = "strict") -> Iterator[tuple[int, str]]:
    with file.open() as stream:
        yield from _text_lines(file, io.TextIOWrapper(stream, encoding, errors), after=0)


def _utf8_values(file: LogFile, stream: BinaryIO, encoding: str) -> Iterator[tuple[int, Any]]:
    """Read from where the file resumes.

    The quick decoder is the stricter, so what it refuses is read as text, and explained.
    """
    raw_lines = iter(partial(stream.readline, limits.LARGEST_SAMPLE), b"")
    offset, number, repeated = file.resumes_at
    for before, raw in enumerate(islice(raw_lines, max(repeated, default=0))):
        if before + 1 in repeated:
            yield from _text_values(file, io.BytesIO(raw), encoding, before)
    if can_go_on := isinstance(stream, io.BufferedReader):  # it is not packed
        stream.seek(offset)
    size = file.size if can_go_on else sys.maxsize
    checked_from = min(limits.LARGEST_SAMPLE, limits.MOST_SAMPLE_VALUES)
    for raw in raw_lines:
        if (length := len(raw)) >= checked_from:
            _check_size(file, number + 1, raw)
        if (end := offset + length) > size or raw[-1] != _NEWLINE:
            break
        number, offset = number + 1, end
        try:
            value = _decode_quickly(raw)
            if type(value) is not dict or not _NESTING.isdisjoint(map(type, value.values())):
                _check_depth(raw, value)
        except (ValueError, RecursionError):
            yield from _text_values(file, io.BytesIO(raw), encoding, number - 1)
            if more_lines := raw.count(b"\r") - raw.endswith(b"\r\n"):
                number, can_go_on = number + more_lines, False
        else:
            yield number, value
    else:
        raw = b""
    rest = raw[: size - offset]
    file.read_to = LinePlace(offset, number) if can_go_on and b"\r" not in rest[:-1] else None
    yield from _text_values(file, io.BytesIO(rest), encoding, number)


def _check_size(file: LogFile, number: int, raw: bytes) -> None:
    if len(raw) >= limits.LARGEST_SAMPLE:
        raise _too_long(file, number)
    check_values(f"{file}:{number}", raw, limits.MOST_SAMPLE_VALUES)


def _check_depth(raw: bytes, value: Any) -> None:
    if raw.count(b"{") + raw.count(b"[") > limits.DEEPEST_NESTING and is_too_deep(value):
        raise RecursionError


def _text_values(
    file: LogFile, stream: BinaryIO, encoding: str, after: int
) -> Iterator[tuple[int, Any]]:
    for number, line in _text_lines(file, io.TextIOWrapper(stream, encoding), after):
        if len(line) >= limits.LARGEST_SAMPLE:
            raise _too_long(file, number)
        yield number, _value(file, number, line)


def _text_lines(file: LogFile, text: TextIO, after: int) -> Iterator[tuple[int, str]]:
    number, read_line = after, partial(text.readline, limits.LARGEST_SAMPLE)
    try:
        for number, line in enumerate(iter(read_line, ""), after + 1):
            if not line.isspace():
                yield number, line
            if line[-1] != "\n":
                return  # what a writer has added since is the rest of this line
    except UnicodeDecodeError as error:
        if is_cut_character(error):
            raise HalfWrittenError(file, number + 1) from error
        raise


def _too_long(file: LogFile, number: int) -> ReviewerError:
    return limits.too_large(f"{file}:{number}", limits.LARGEST_SAMPLE, "Shorten that line.")


def _value(file: LogFile, number: int, line: str) -> Any:
    text = line.strip(" \t\r\n\ufeff")  # joined files keep their byte-order marks
    try:
        value, end = decode(file, text, 0, number)
    except ReviewerError as error:
        if line[-1] != "\n" and (file.is_live or isinstance(error, CutShortError)):
            raise HalfWrittenError(file, number) from error
        if isinstance(error, CutShortError):  # the line has ended, so it is not worth waiting for
            raise UnreadableError(*error.args) from error
        raise
    if end < len(text):
        raise syntax_error(file, json.JSONDecodeError("Extra data", text, end), number)
    return value
