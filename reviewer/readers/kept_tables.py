"""Logs that were imported as plain tables, before their format had a reader.

A reader gives other names and texts than the table did, which would orphan every decision. So
such a log stays a table until the user names its format. The two readings are told apart by
their recorded flags: every reader that came later records its `--format`.

The table reader itself has learnt more of chat messages, and records that in the same way.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from reviewer.core.errors import ReviewerError, option
from reviewer.core.logs import LATER_MESSAGES, ImportOptions, Log, Source
from reviewer.readers import table
from reviewer.readers.candidate import LogCandidate
from reviewer.readers.table_reader import TableProgress

_FIRST_READERS = frozenset(
    {"inspect", "harbor", "promptfoo", "tau-bench", "tau2-bench", "evalplus", "lm-eval"}
    | {"skill-creator"}
)
"""These are as old as the table reader. The list never grows."""
_OWN_READINGS = frozenset(("--format", "--map", "--each"))


def recorded_format(reader: str) -> str | None:
    """Return the format to record among the flags of a log that this reader read."""
    return None if reader in _FIRST_READERS else reader


class KeptTables:
    def __init__(self, options: ImportOptions, sources: Iterable[tuple[str, Source]] = ()) -> None:
        """`sources` are the known logs, each with its run. A later one outdates an earlier."""
        latest = {(run, source.sha256): source for run, source in sources}
        self._options = options
        self._known = [(run, s) for (run, _), s in latest.items() if options.run in (None, run)]
        self._tables = [
            (run, s) for run, s in self._known if _OWN_READINGS.isdisjoint(s.flags[::2])
        ]
        self._folders: list[Path] = []
        self.notes: list[str] = []

    def keeps(self, candidate: LogCandidate, reader: str) -> bool:
        """Whether a file or folder that `reader` recognises must be read without it."""
        if self._options.format or reader in _FIRST_READERS or not self._tables:
            return False
        if any(map(candidate.path.is_relative_to, self._folders)):
            return True
        is_folder = candidate.path.is_dir()
        files = self._namesakes(candidate.path) if is_folder else [candidate]
        if not (run := next(filter(None, map(self._run_of, files)), None)):
            return False
        if is_folder:
            self._folders.append(candidate.path)
        switch = option("format", reader)
        remedy = (
            f"add {switch} and give another {option('run')}"
            if self._options.run
            else f"add {switch}, which makes a run of its own"
        )
        self.notes.append(
            f"{candidate} was read as a plain table, like the logs of run {run}, so that decisions "
            f"on that run hold. To read it as a log of {reader}, {remedy}."
        )
        return True

    def has_first_messages(self, table_log: Log) -> bool:
        """Whether the first release imported this table, though it may have grown since."""
        same = [source for _, source in self._known if source.sha256 == table_log.sha256] or [
            source
            for run, source in self._known
            if source.name == table_log.name and self._is_run_of(run, table_log.run)
        ]
        return any(LATER_MESSAGES[0] not in source.flags[::2] for source in same)

    def _is_run_of(self, run: str, made_up_name: str) -> bool:
        return bool(self._options.run) or run.startswith(made_up_name)

    def _namesakes(self, folder: Path) -> Iterator[LogCandidate]:
        names = {source.name for _, source in self._tables}
        for parent, _, files in os.walk(folder):
            paths = (Path(parent, name) for name in names.intersection(files))
            yield from (LogCandidate(p, self._options.encoding) for p in paths if p.is_file())

    def _run_of(self, file: LogCandidate) -> str | None:
        """Return the run that holds this file as a table, though the file may have grown since."""
        if same := [run for run, source in self._tables if source.sha256 == file.sha256]:
            return same[0]
        runs = [run for run, source in self._tables if source.name == file.path.name]
        if not runs or not (name := self._name_as_table(file)):
            return None
        return next((run for run in runs if self._is_run_of(run, name)), None)

    def _name_as_table(self, file: LogCandidate) -> str | None:
        twin = file.afresh()
        twin.notes = []
        with suppress(ReviewerError):
            records, unread = twin.outlines(), TableProgress()
            return table.read(twin, records, self._options, {}, unread, is_in_folder=True).run
        return None
