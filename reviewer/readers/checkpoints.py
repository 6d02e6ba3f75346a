"""What is kept of reading a log, so that the next import need not read the same bytes again."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import msgspec

from reviewer.core.logs import Checkpoint, HeadlineScorer, ImportOptions, Log
from reviewer.readers import repeat_checks, sqlite_records
from reviewer.readers.candidate import LogCandidate
from reviewer.readers.file_hashes import folder_stamp
from reviewer.readers.registry import ReaderRegistry
from reviewer.readers.repeat_checks import FirstRows
from reviewer.readers.table_reader import TableProgress
from reviewer.readers.values import JsonFloat

# The formats whose readers look at nothing else. Others join a log to the files around it.
_WHOLE_IN_A_FILE = {"json", "csv", "inspect", "tau-bench", "evalplus", "deepeval", "openai-evals"}
_WHOLE_IN_A_FOLDER = {"harbor", "tau2-bench", "terminal-bench"}


class _LogHeading(msgspec.Struct):
    """A `Log` without its attempts."""

    sha256: str
    run: str
    run_is_derived: bool
    lineage: str | None
    version: str
    revision: str
    format: str | None
    headline: tuple[str, str] | None
    notes: list[str]


class _Reading(msgspec.Struct):
    format: str
    size: int
    fingerprint: str
    manner: str
    """What else the notes, and the leaving out of unfinished parts, depended on."""
    heading: _LogHeading
    table: TableProgress | None


_ENCODER = msgspec.msgpack.Encoder(
    enc_hook=lambda number: msgspec.msgpack.Ext(0, number.text.encode())
)
_DECODER = msgspec.msgpack.Decoder(_Reading, ext_hook=lambda _, text: JsonFloat(str(text, "ascii")))


class EarlierReading:
    """Compares a file or a folder with what it was when last imported. Make it before reading."""

    def __init__(
        self, candidate: LogCandidate, manner: str, stamp: bytes, checkpoint: Checkpoint | None
    ) -> None:
        self._candidate, self._manner, self._stamp = candidate, manner, stamp
        self._checkpoint = checkpoint
        self._last: _Reading | None = None
        if checkpoint and checkpoint.reading.startswith(stamp):
            with suppress(msgspec.DecodeError):
                self._last = _DECODER.decode(checkpoint.reading.removeprefix(stamp))
        if self._last:
            candidate.known_size = self._last.size
        self._fingerprint = _fingerprint(candidate) if self._last or candidate.head else None

    @property
    def format(self) -> str | None:
        """The log's format, if the log has not changed."""
        last, now = self._last, (self._manner, self._fingerprint)
        return last.format if last and (last.manner, last.fingerprint) == now else None

    def unchanged_log(
        self, read: Callable[[TableProgress], Log], first_rows: FirstRows
    ) -> Log | None:
        """Return the log with no new attempts, if that says all that reading it would."""
        if not self.format or not (last := self._last):
            return None
        if last.table and not repeat_checks.join(first_rows, last.table.repeats):
            return None

        def by_first_scorer() -> Log:
            log = read(TableProgress())
            return log.headline.by_first_scorer() if log.headline else log

        heading = last.heading
        return Log(
            path=self._candidate.path,
            sha256=heading.sha256,
            run=heading.run,
            run_is_derived=heading.run_is_derived,
            lineage=heading.lineage,
            version=heading.version,
            revision=lambda: heading.revision,
            format=heading.format,
            headline=heading.headline and HeadlineScorer(*heading.headline, by_first_scorer),
            attempts=(),
            notes=heading.notes,
            continues=self._checkpoint,
        )

    def _progress(self, name: str) -> TableProgress:
        """Return how far a table has been read: not at all, unless it has only been added to."""
        last = self._last
        if not (last and last.format == name and last.table and last.table.place):
            return TableProgress()
        has_grown = self._candidate.hashes.of_known_part == last.fingerprint
        return last.table if has_grown else TableProgress()

    def recorded(self, name: str, read: Callable[[TableProgress], Log]) -> Log:
        """Read the log, or what is new in it, and let it make the next checkpoint."""
        candidate = self._candidate
        is_folder = candidate.path.is_dir()
        if candidate.is_piped or name not in (
            _WHOLE_IN_A_FOLDER if is_folder else _WHOLE_IN_A_FILE
        ):
            return read(TableProgress())
        if not (fingerprint := self._fingerprint or _fingerprint(candidate)):
            return read(TableProgress())
        progress = self._progress(name)
        continues = self._checkpoint if progress.place else None
        log = read(progress)
        if log.shards or log.path != candidate.path:
            return log

        def reading() -> bytes | None:
            heading = _LogHeading(
                *(log.sha256, log.run, log.run_is_derived, log.lineage, log.version),
                revision=log.revision(),
                format=log.format,
                headline=log.headline and (log.headline.scorer, log.headline.task_prefix),
                notes=log.notes,
            )
            table = progress if progress.verdicts else None
            now = _Reading(name, candidate.size, fingerprint, self._manner, heading, table)
            with suppress(UnicodeEncodeError, OverflowError):  # a lone surrogate, or a huge number
                return self._stamp + _ENCODER.encode(now)
            return None

        return replace(log, continues=continues, reading=reading)


class EarlierReadings:
    def __init__(
        self,
        options: ImportOptions,
        readers: ReaderRegistry,
        find: Callable[[Path], Checkpoint | None],
    ) -> None:
        self._options, self._readers, self._find = options, readers, find

    @cached_property
    def _stamp(self) -> bytes:
        """Stands for all that decides how the same bytes are read."""
        readers = [_source_of_readers(), self._readers.names]
        return hashlib.sha256(ascii([readers, self._options.flags()]).encode()).digest()

    def of(self, candidate: LogCandidate, *, is_in_folder: bool) -> EarlierReading:
        options = self._options
        manner = ascii([str(candidate), is_in_folder, options.is_live, options.skips_damaged])
        is_usable = not options.replace and not candidate.is_piped
        checkpoint = self._find(candidate.path) if is_usable else None
        return EarlierReading(candidate, manner, self._stamp, checkpoint)


def _fingerprint(candidate: LogCandidate) -> str | None:
    """Take it before reading, so that a change meanwhile shows as one the next time."""
    if candidate.path.is_dir():
        return folder_stamp(candidate.path)
    return None if sqlite_records.is_database(candidate) else candidate.sha256


@cache
def _source_of_readers() -> list[tuple[int, int]]:
    """Change with any upgrade, which may read the same log better."""
    package = Path(__file__).parents[1]
    files = map(os.stat, sorted([*package.glob("core/*.py"), *package.glob("readers/**/*.py")]))
    return [(file.st_size, file.st_mtime_ns) for file in files]
