"""Finding the logs under the paths that a user gives, and the reader for each."""

import codecs
import os
import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import NamedTemporaryFile

from reviewer.core.errors import ReviewerError, option
from reviewer.core.logs import Checkpoint, ImportOptions, Log, Source
from reviewer.core.progress import Watcher
from reviewer.core.text import count, listing
from reviewer.readers import (
    archives,
    binary_files,
    columns,
    csv_records,
    limits,
    parquet_records,
    sqlite_records,
    table,
)
from reviewer.readers.candidate import LogCandidate, Records
from reviewer.readers.checkpoints import EarlierReading, EarlierReadings
from reviewer.readers.copies import Copies
from reviewer.readers.damaged_files import DamagedFiles, cause_of
from reviewer.readers.files import (
    TOOL_FOLDERS,
    NoSamplesError,
    NotALogError,
    UnreadableError,
    no_samples,
)
from reviewer.readers.json_records import NotAnObjectError
from reviewer.readers.kept_tables import KeptTables, recorded_format
from reviewer.readers.registry import ReaderRegistry
from reviewer.readers.repeat_checks import FirstRows
from reviewer.readers.table_reader import TableProgress
from reviewer.readers.validation import explaining_errors, with_errors_explained

_TABLES: dict[str, Callable[[LogCandidate, ImportOptions], Records]] = {
    "json": lambda candidate, _: candidate.outlines(),
    "csv": csv_records.records,
    "sqlite": sqlite_records.records,
    "parquet": parquet_records.records,
}
_ALIASES = {"jsonl": "json", "native": "json", "tsv": "csv"}
_SUFFIXES = (
    *(".json", ".jsonl", ".ndjson", ".eval", ".csv", ".tsv"),
    *(".db", ".sqlite", ".sqlite3", ".parquet", ".xml"),
)
_HIDDEN_BY_DEEPEVAL = (".deepeval", ".latest_test_run.json", ".latest_run_full.json")
_OTHER_KIND = "not a kind of file that holds samples"


class LogFinder:
    def __init__(
        self,
        options: ImportOptions,
        copies: Copies | None = None,
        checkpoints: Callable[[Path], Checkpoint | None] = lambda _: None,
    ) -> None:
        self._options = options
        self._copies = copies or Copies(Watcher())
        self._format = _ALIASES.get(options.format or "", options.format)
        self._readers = ReaderRegistry([*_TABLES, *_ALIASES])
        self._earlier = EarlierReadings(options, self._readers, checkpoints)
        if self._format and self._format not in (formats := [*self._readers.names, *_TABLES]):
            raise ReviewerError(
                f"{option('format')} must be one of {listing([*formats, *_ALIASES], 30)}."
            )
        try:
            "".encode(codecs.lookup(options.encoding or "utf-8").name)
        except LookupError:
            raise ReviewerError(
                f"{option('encoding', options.encoding)} is unknown. Try cp1252."
            ) from None
        self._skipped: dict[str, list[str]] = defaultdict(list)
        self._expected: set[str] = set()
        self._visited: set[Path] = set()
        self._sharded: set[Path] = set()
        self._first_rows: FirstRows = {}
        self._damaged = DamagedFiles(options)
        self._kept = KeptTables(options)

    def recall(self, sources: Sequence[tuple[str, Source]]) -> None:
        """Learn of the logs that were imported before, so that they are read the same way."""
        self._kept = KeptTables(self._options, sources)

    def expect(self, paths: Iterable[Path]) -> None:
        """Learn of files that are known to be no logs, and so need no mention."""
        self._expected.update(map(os.path.abspath, paths))

    @property
    def notes(self) -> list[str]:
        skipped = self._skipped_notes(most_reasons=12, most_paths=8)
        return [*self._readers.notes, *self._kept.notes, *skipped, *self._damaged.notes]

    def _skipped_notes(self, *, most_reasons: int, most_paths: int) -> list[str]:
        """Say which files were skipped and why, starting with those that might have been logs."""
        unread = (
            (reason, [path for path in paths if os.path.abspath(path) not in self._expected])
            for reason, paths in self._skipped.items()
        )
        reasons = sorted((item for item in unread if item[1]), key=lambda i: i[0] == _OTHER_KIND)
        notes = [
            f"Skipped {listing(paths, most_paths)}: {reason}."
            for reason, paths in reasons[:most_reasons]
        ]
        if others := sum(len(paths) for _, paths in reasons[most_reasons:]):
            notes.append(f"Skipped {count(others, 'more file')}, for other reasons.")
        return notes

    def logs(self, paths: Sequence[Path]) -> Iterator[tuple[LogCandidate, Log]]:
        """Yield each log with its file. Read one to its end before asking for the next."""
        self._damaged.are_among_others = len(paths) > 1
        for path in paths:
            if path.is_dir():
                yield from self._folder(path)
                continue
            with ExitStack() as stack:
                candidate, folder = stack.enter_context(self._candidate(path)), None
                with self._damaged.opening(candidate):
                    if archives.is_archive(candidate):
                        folder = stack.enter_context(self._copies.unpacked(candidate))
                    else:
                        earlier = self._earlier.of(candidate, is_in_folder=False)
                        name = earlier.format or self._format_of(candidate)
                        yield from self._whole(candidate, name, earlier)
                yield from self._folder(folder) if folder else ()
        self._damaged.check_something_was_read()

    def _folder(self, path: Path) -> Iterator[tuple[LogCandidate, Log]]:
        self._visited.clear()
        found, damaged = self._search(path), len(self._damaged.notes)
        if first := next(found, None):
            yield from chain([first], found)
        elif not self._options.is_live and len(self._damaged.notes) == damaged:
            notes = [*self._skipped_notes(most_reasons=3, most_paths=1), *self._copies.notes[:1]]
            raise ReviewerError(" ".join([f"{path} holds no log that can be read.", *notes]))

    @contextmanager
    def _candidate(self, path: Path) -> Iterator[LogCandidate]:
        """Open a path. A pipe can be read only once, so it is copied to a file."""
        if str(path) != "-" and not path.is_fifo():
            yield self._new_candidate(path)
            return
        with NamedTemporaryFile(prefix="reviewer-") as copy:
            with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as pipe:
                shutil.copyfileobj(pipe, copy)
            copy.flush()
            yield self._new_candidate(Path(copy.name), is_piped=True)

    def _new_candidate(self, path: Path, *, is_piped: bool = False) -> LogCandidate:
        candidate = parquet_records.shards_with(path) or LogCandidate(
            path, self._options.encoding, is_piped=is_piped
        )
        candidate.is_copy |= path in self._copies
        candidate.is_live = self._options.is_live
        candidate.skips_damaged = self._options.skips_damaged
        return candidate

    def _search(self, path: Path) -> Iterator[tuple[LogCandidate, Log]]:
        if (real := Path(os.path.realpath(path))) in self._visited:
            return
        self._visited.add(real)
        candidate = self._new_candidate(path)
        if path.is_file() and candidate.suffix in archives.SUFFIXES:
            yield from self._search_archive(candidate)
            return
        children = []
        with self._damaged.opening(candidate):
            try:
                if not path.is_dir() and not (path.is_file() and self._may_be_log(candidate)):
                    raise NotALogError(candidate, _OTHER_KIND, "")
                earlier = self._earlier.of(candidate, is_in_folder=True)
                if name := earlier.format or self._format_in_folder(candidate):
                    yield from self._whole(candidate, name, earlier, is_in_folder=True)
                else:
                    children = sorted(path.iterdir())
            except NotALogError as error:
                # A run's folder keeps gaining files that are empty so far, or of other kinds.
                is_routine = isinstance(error, NoSamplesError) or error.reason == _OTHER_KIND
                if not (self._options.is_live and is_routine):
                    self._skipped[error.reason].append(str(path))
            except NotAnObjectError:
                if self._is_mapped or path.is_dir() or _has_keys_of_samples(candidate):
                    raise
                self._skipped["not a list of objects"].append(str(path))
            except PermissionError as error:
                raise ReviewerError(f"{path} cannot be read. Check its permissions.") from error
        self._damaged.are_among_others |= len(children) > 1
        for child in children:
            if self._is_searched(child.name):
                yield from self._search(child)

    def _search_archive(self, candidate: LogCandidate) -> Iterator[tuple[LogCandidate, Log]]:
        with ExitStack() as stack:
            folder = None
            with self._damaged.opening(candidate):
                try:
                    if not archives.is_archive(candidate):
                        raise NotALogError(candidate, "not an archive of a folder", "")
                    folder = stack.enter_context(self._copies.unpacked(candidate))
                except NotALogError as error:
                    self._skipped[error.reason].append(str(candidate))
            yield from self._search(folder) if folder else ()

    def _may_be_log(self, file: LogCandidate) -> bool:
        return file.suffix in _SUFFIXES or self._readers.is_claimed_by_plugin(file)

    def _is_searched(self, name: str) -> bool:
        if name in _HIDDEN_BY_DEEPEVAL:
            return self._format in (None, "deepeval") and not self._is_mapped
        return not name.startswith(".") and name not in TOOL_FOLDERS

    @property
    def _is_mapped(self) -> bool:
        return bool(self._options.mapping or self._options.each)

    def _format_in_folder(self, candidate: LogCandidate) -> str | None:
        if candidate.path.is_dir():
            return self._harness_of(candidate)
        try:
            return self._format_of(candidate)
        except (NotALogError, UnreadableError):
            raise
        except ReviewerError as error:
            if _has_keys_of_samples(candidate):
                raise
            # Only its first record has been read, so this may be any other program's file.
            raise NotALogError(candidate, cause_of(error, candidate), "") from error

    def _harness_of(self, candidate: LogCandidate) -> str | None:
        if self._format in _TABLES or self._is_mapped:
            return None
        with candidate.being_recognised():
            name = self._readers.recognising(candidate, self._format)
        return None if name and self._kept.keeps(candidate, name) else name

    def _format_of(self, candidate: LogCandidate) -> str:
        if candidate.head.startswith(b"version https://git-lfs"):
            raise NotALogError(candidate, "it is a Git LFS pointer", "Run `git lfs pull`.")
        if not candidate.head.strip():
            raise no_samples(candidate)
        if self._format in (None, "parquet") and parquet_records.is_parquet(candidate):
            return "parquet"
        binary_files.check_can_be_read(candidate)
        if self._format in _TABLES:
            return self._format
        if name := self._harness_of(candidate):
            return name
        if self._format:
            raise NotALogError(
                candidate, f"not a log of {self._format}", f"Leave {option('format')} out."
            )
        if candidate.suffix == ".xml":
            raise NotALogError(candidate, "XML that is not JUnit's", "Save it as JUnit XML or CSV.")
        if sqlite_records.is_database(candidate):
            return "sqlite"
        if candidate.head.startswith(binary_files.ZIP):
            raise NotALogError(candidate, "a zip or a workbook", "Unpack it, or save it as CSV.")
        with candidate.being_recognised():  # so that broken JSON is found out here
            return "json" if candidate.first or candidate.is_json else "csv"

    def _whole(
        self,
        candidate: LogCandidate,
        name: str,
        earlier: EarlierReading,
        *,
        is_in_folder: bool = False,
    ) -> Iterator[tuple[LogCandidate, Log]]:
        """Yield a file's log. Later files are not compared with one that could not be read."""
        if isinstance(candidate, parquet_records.ParquetShards):
            if candidate.path in self._sharded:
                return
            self._sharded.add(candidate.path)
        compared = len(self._first_rows)
        try:
            read = partial(self._open, candidate, name, is_in_folder=is_in_folder)
            if self._kept.notes:  # a checkpoint would spare the recognising that gave the note
                log = read(TableProgress())
            else:
                log = earlier.unchanged_log(read, self._first_rows) or earlier.recorded(name, read)
            self.expect(log.joined)
            with self._damaged.whole(candidate, log) as whole:
                yield candidate, self._copies.traced(whole)
        except ReviewerError:
            while len(self._first_rows) > compared:
                self._first_rows.popitem()
            raise

    def _open(
        self, candidate: LogCandidate, name: str, progress: TableProgress, *, is_in_folder: bool
    ) -> Log:
        if name != "sqlite" and not is_in_folder and (self._options.table or self._options.query):
            raise ReviewerError(
                f"{candidate} is not a SQLite database. "
                f"Leave {option('table')} and {option('query')} out."
            )
        if name in _TABLES:
            if progress.place:
                candidate = candidate.afresh()
                candidate.resumes_at = progress.place
            records = _TABLES[name](candidate, self._options)
            log = table.read(
                candidate,
                records,
                self._options,
                self._first_rows,
                progress,
                is_in_folder=is_in_folder,
            )
            progress.has_first_messages = self._kept.has_first_messages(log)
            return replace(log, has_first_messages=progress.has_first_messages)
        with explaining_errors(candidate, name):
            log = self._readers[name].read(candidate, self._options)
        attempts = with_errors_explained(log.attempts, candidate, name)
        if not (first := list(islice(attempts, 1))):
            raise no_samples(candidate)
        return replace(log, attempts=chain(first, attempts), format=recorded_format(name))


def _has_keys_of_samples(candidate: LogCandidate) -> bool:
    """Whether JSON that cannot be parsed names a task and a verdict near its start."""
    with candidate.open() as stream:
        keys = re.findall(rb'"(\w{1,40})"\s*:', stream.read(limits.MEGABYTE).replace(b"\0", b""))
    return columns.has_samples([key.decode() for key in set(keys)])
