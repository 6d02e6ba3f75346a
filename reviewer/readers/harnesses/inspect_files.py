"""Inspect AI's two containers: a zip with a member for each sample, and one JSON object."""

import copy
import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pydantic import BaseModel

from reviewer.errors import ReviewerError
from reviewer.readers import json_records, limits
from reviewer.readers.files import LogFile, NotALogError
from reviewer.readers.values import Record, as_id, dig

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZIP_ZSTANDARD = 93
_HEADERS = ("header.json", "_journal/start.json")  # a killed run has only the second
_SAMPLE = re.compile(r"(samples/.*_epoch_\d+)(\.json|/sample\.json)", re.DOTALL)
_CHUNK = re.compile(r"(samples/.*)/(messages|attachments)/(\d{1,15})\.json", re.DOTALL)
_ATTACHMENT = "attachment://"
_DAMAGE = (BadZipFile, EOFError, OSError, OverflowError, RuntimeError, ValueError, zlib.error)


class Contents(NamedTuple):
    header: Any
    size: int
    """How many samples have been written, counting those that were written again."""
    samples: Callable[[], Iterator[tuple[str, Any]]]
    """Starts a pass over the samples, each with its place in the log."""


def is_archive(file: LogFile) -> bool:
    """Judge by the first member, so that a log cut short is still known for one."""
    is_ours = file.head.startswith((b"_journal/", b"header.json", b"samples/"), 30)
    return file.head.startswith(b"PK\x03\x04") and (is_ours or file.suffix == ".eval")


def of_archive(file: LogFile) -> Contents:
    def samples() -> Iterator[tuple[str, Any]]:
        with _opened(file) as archive:
            yield from archive.samples()

    with _opened(file) as archive:
        return Contents(archive.header(), archive.size, samples)


def of_document(file: LogFile, document: Record) -> Contents:
    if isinstance(document.get("version"), list):
        document = _unboxed(document)
    written = _Document.model_validate(document).samples or []
    latest = {(as_id(s.get("id")), as_id(s.get("epoch"))): i for i, s in enumerate(written)}

    def samples() -> Iterator[tuple[str, Any]]:
        return ((f"samples.{i}", _attached(file, written[i])) for i in latest.values())

    return Contents(document, len(written), samples)


class _Document(BaseModel):
    samples: list[Record] | None = None


def _unboxed(value: Any) -> Any:
    """Early logs of the R package vitals wrap every scalar in a list."""
    if isinstance(value, dict):
        return {key: _unboxed(inner) for key, inner in value.items()}
    if not isinstance(value, list):
        return value
    is_box = len(value) == 1 and not isinstance(value[0], dict | list)
    return value[0] if is_box else [_unboxed(inner) for inner in value]


@contextmanager
def _opened(file: LogFile) -> Iterator["_Archive"]:
    with file.open() as stream:
        try:
            with ZipFile(stream) as members:
                yield _Archive(file, members)
        except (*_DAMAGE, zstd.ZstdError) as error:
            raise ReviewerError(
                f"{file}: a damaged zip ({error}). Fetch it again, or wait until it is written."
            ) from error


class _Chunked(BaseModel):
    message_refs: list[tuple[int, int]] = []
    """The conversation, as ranges of the sample's pool of messages."""
    messages: list[list[Any]]
    attachments: list[list[Any]]


class _Archive:
    def __init__(self, file: LogFile, members: ZipFile) -> None:
        self._file = file
        self._zip = members
        self._names = dict.fromkeys(members.namelist())
        self.size = sum(1 for name in members.namelist() if _SAMPLE.fullmatch(name))

    def header(self) -> Any:
        if name := next((name for name in _HEADERS if name in self._names), None):
            return self._load(name)
        raise NotALogError(self._file, "a zip without Inspect's header", "Unpack it first.")

    def samples(self) -> Iterator[tuple[str, Any]]:
        """A retried sample is written again under its name, and a name finds the last member."""
        chunks: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
        for match in filter(None, map(_CHUNK.fullmatch, self._names)):
            chunks[match[1], match[2]][int(match[3])] = match[0]
        latest = {match[1]: match[0] for match in map(_SAMPLE.fullmatch, self._names) if match}
        for folder, name in latest.items():
            sample = self._load(name)
            if name.endswith("/sample.json") and isinstance(sample, dict):
                sample |= self._gather(folder, sample, chunks)
            yield name, _attached(f"{self._file}: {name}", sample)

    def _gather(
        self, folder: str, shell: Record, chunks: dict[tuple[str, str], dict[int, str]]
    ) -> Record:
        """Fetch what a sample in the chunked layout keeps in members of its own."""
        parts = {
            kind: [name for _, name in sorted(chunks[folder, kind].items())]
            for kind in ("messages", "attachments")
        }
        self._check_size(folder, *parts["messages"], *parts["attachments"])
        loaded = {kind: list(map(self._load, names)) for kind, names in parts.items()}
        chunked = _Chunked.model_validate(shell | loaded)
        pool = [message for chunk in chunked.messages for message in chunk]
        offsets = [0, *accumulate(len(str(message)) for message in pool)]
        spans = (range(len(pool))[start:end] for start, end in chunked.message_refs)
        if sum(offsets[s.stop] - offsets[s.start] for s in spans if s) > limits.LARGEST_SAMPLE:
            raise _too_large(f"{self._file}: {folder}")  # ranges can repeat a message without end
        texts = (text for chunk in chunked.attachments for text in chunk)
        metadata = f"{folder}/metadata.json"
        return {
            "messages": [m for start, end in chunked.message_refs for m in pool[start:end]],
            "attachments": {str(index): text for index, text in enumerate(texts)},
            "metadata": self._load(metadata) if metadata in self._names else {},
        }

    def _check_size(self, place: str, *names: str) -> None:
        if sum(self._zip.getinfo(name).file_size for name in names) > limits.LARGEST_SAMPLE:
            raise _too_large(f"{self._file}: {place}")

    def _load(self, name: str) -> Any:
        """Unpacking stops at the declared size, so a false one cannot get past the limit."""
        self._check_size(name, name)
        member = self._zip.getinfo(name)
        if member.compress_type == _ZIP_ZSTANDARD:
            data = self._unpack_zstd(member)
        elif member.compress_type in (ZIP_STORED, ZIP_DEFLATED):
            with self._zip.open(member) as stream:
                data = stream.read(member.file_size + 1)
        else:
            raise BadZipFile(f"{name} is packed in a way that Inspect never uses")
        return json_records.parse(f"{self._file}: {name}", data)

    def _unpack_zstd(self, member: ZipInfo) -> bytes:
        """`zipfile` knows zstd only from Python 3.14, and then stops after the first frame."""
        packed = copy.copy(member)
        packed.compress_type, packed.file_size = ZIP_STORED, member.compress_size
        del packed.CRC  # it is that of the unpacked bytes
        with self._zip.open(packed) as stream:
            frames, data = stream.read(2 * limits.LARGEST_SAMPLE), b""
        while frames and len(data) <= member.file_size:
            frame = zstd.ZstdDecompressor()
            data += frame.decompress(frames, member.file_size + 1 - len(data))
            frames = frame.unused_data
        if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
            raise BadZipFile(f"{member.filename} has the wrong size or checksum")
        return data


def _attached(where: object, sample: Any) -> Any:
    """Put attachments where the conversation refers to them. Each use counts towards the limit."""
    attachments = dig(sample, "attachments")
    if not attachments or not isinstance(attachments, dict):
        return sample
    room = limits.LARGEST_SAMPLE

    def resolve(value: Any) -> Any:
        nonlocal room
        if isinstance(value, dict):
            return {key: resolve(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [resolve(inner) for inner in value]
        if isinstance(value, str) and value.startswith(_ATTACHMENT):
            value = str(attachments.get(value.removeprefix(_ATTACHMENT), value))
            if (room := room - len(value)) < 0:
                raise _too_large(where)
        return value

    parts = {key: sample.get(key) for key in ("input", "messages", "output")}
    return sample | resolve(parts) if _ATTACHMENT in str(parts) else sample


def _too_large(where: object) -> ReviewerError:
    return limits.too_large(where, limits.LARGEST_SAMPLE, "Write the log without that sample.")
