"""What an import does about a file that it cannot read: stop, wait for it, or leave it out."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from tempfile import TemporaryFile
from typing import IO

from reviewer.core.attempt_columns import AttemptColumns, BatchedAttempts, in_columns
from reviewer.core.errors import ReviewerError, option
from reviewer.core.logs import ImportOptions, Log
from reviewer.core.text import count
from reviewer.readers.files import CutShortError, HalfWrittenError, LogFile, NoSamplesError

_FOLLOW, _SKIP = option("follow", True), option("skip_damaged", True)


class DamagedFiles:
    def __init__(self, options: ImportOptions) -> None:
        self._options = options
        self._has_read_any = False
        self.are_among_others = False
        """The import is of a folder, or of several paths."""
        self.notes: list[str] = []
        """One for each file that was left out."""

    @contextmanager
    def opening(self, file: LogFile) -> Iterator[None]:
        """Swallow an error if the import may go on without the file, or else say how it could."""
        try:
            yield
        except ReviewerError as error:
            if isinstance(error.__cause__, FileNotFoundError):
                raise
            if self._options.is_live and isinstance(error, CutShortError | NoSamplesError):
                return
            if not self._options.skips_damaged:
                self._offer_remedy(error)
                raise
            self.notes.append(f"Skipped all of {file}: {cause_of(error, file)}.")

    @contextmanager
    def whole(self, file: LogFile, log: Log) -> Iterator[Log]:
        """Yield the log. One that may be left out is first read to its end, so none of it stays."""
        batches = in_columns(log.attempts)
        if not self._options.skips_damaged and not self._options.is_live:
            yield replace(log, attempts=BatchedAttempts(self._offering_remedy(batches)))
            return
        with TemporaryFile(prefix="reviewer-") as spool:
            for batch in batches:
                pickle.dump(batch, spool)
            spool.flush()
            if log.notes is not file.notes:
                log.notes += [note for note in file.notes if note not in log.notes]
            self._has_read_any = True
            yield replace(log, attempts=BatchedAttempts(_unspooled(spool)))

    def check_something_was_read(self) -> None:
        if self.notes and not self._has_read_any and not self._options.is_live:
            shown, rest = self.notes[:3], self.notes[3:]
            more = [f"Skipped {count(len(rest), 'more file')}."] if rest else []
            raise ReviewerError(" ".join(["Nothing could be read.", *shown, *more]))

    def _offering_remedy(self, batches: Iterable[AttemptColumns]) -> Iterator[AttemptColumns]:
        try:
            yield from batches
        except ReviewerError as error:
            self._offer_remedy(error)
            raise

    def _offer_remedy(self, error: ReviewerError) -> None:
        if isinstance(error, HalfWrittenError) and not error.can_be_followed:
            remedy = f"Add {_SKIP} to leave that line out."
        elif isinstance(error, HalfWrittenError):
            remedy = f"Add {_FOLLOW} to read it as it grows, or {_SKIP} to leave that line out."
        elif self.are_among_others:
            remedy = f"To go on without that log, add {_SKIP}."
        else:
            return
        error.args = (f"{error} {remedy}",)


def cause_of(error: ReviewerError, file: LogFile) -> str:
    """Return an error's message without the file's name before it, or a full stop after."""
    message = str(error).rstrip(". ")
    if not message.startswith(f"{file}:"):
        return message
    cause = message.removeprefix(f"{file}:").strip()
    return f"line {cause}" if cause[0].isdigit() else cause


def _unspooled(spool: IO[bytes]) -> Iterator[AttemptColumns]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)
