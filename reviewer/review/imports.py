"""Importing logs: all of them, or nothing."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from reviewer.core.attempt_columns import AttemptColumns, BatchedAttempts, in_columns
from reviewer.core.errors import ReviewerError, option
from reviewer.core.locations import parse_location
from reviewer.core.logs import ImportOptions, ImportReport
from reviewer.core.progress import Watcher
from reviewer.core.results.runs import ArmTally, ImportResult
from reviewer.core.samples import sum_tallies
from reviewer.core.text import one_line, shorten
from reviewer.disk import explaining_lack_of_room
from reviewer.readers.copies import Copies
from reviewer.readers.discovery import LogFinder
from reviewer.readers.files import LogFile
from reviewer.review import causes_across
from reviewer.review.variant_logs import VariantLogs
from reviewer.review.workspace import Workspace
from reviewer.store import sessions, sources
from reviewer.store.database import explaining
from reviewer.store.draft import ImportDraft
from reviewer.store.import_lock import only_import
from reviewer.store.importer import Importer


def import_logs(
    database: Path,
    paths: Sequence[str | os.PathLike[str]],
    options: ImportOptions,
    watcher: Watcher | None = None,
) -> ImportResult:
    check_options(options)
    copies = Copies(watcher or Watcher())
    variants = VariantLogs(database, options)
    with _explaining(database), copies, ExitStack() as stack:
        local = [copies.fetch(location) for location in list(map(parse_location, paths))]
        draft = stack.enter_context(_drafting(database, watcher or Watcher()))
        importer = Importer(draft, options, variants.stamp)
        discovery = LogFinder(options, copies, importer.checkpoints.find)
        discovery.recall(sources.known(draft.db))
        for file, log in discovery.logs(local):
            batches = _watched(in_columns(variants.recognised(log)), file, watcher or Watcher())
            importer.add(replace(log, attempts=BatchedAttempts(batches)))
        report = importer.finish()
    if options.is_live:
        discovery.expect([database, *sessions.files(sessions.folder_of(database))])
    arms = [ArmTally(str(pin), pin.arm, *tally) for pin, tally in report.read.items()]
    notes = [*report.notes, *discovery.notes, *copies.notes, *variants.notes]
    notes = [_shortened(copies.reworded(note)) for note in notes]
    has_news = (report.added or report.removed) and not options.is_live  # half a run has none
    news = _news(database, report, watcher) if has_news else None
    return ImportResult(arms, report.added, report.removed, notes, news)


def _news(database: Path, report: ImportReport, watcher: Watcher | None) -> str | None:
    """The import has been kept by now, so that nothing here may fail it."""
    with suppress(ReviewerError), Workspace(database) as workspace:
        runs, failures = {pin.run for pin in report.read}, sum_tallies(report.read.values()).fails
        grown_by = report.added if report.has_only_grown else None
        return causes_across.news_of(workspace.db, runs, failures, watcher, grown_by)
    return None


def _shortened(message: str) -> str:
    """Cut out the middle of a message that quotes too much of a log. Its remedy is at the end."""
    line = one_line(message)
    return message if len(line) <= 1000 else f"{line[:600]} … {line[-390:]}"


@contextmanager
def _explaining(database: Path) -> Iterator[None]:
    try:
        with explaining(database), explaining_lack_of_room():
            yield
    except ReviewerError as error:
        error.args = (_shortened(str(error)),)
        raise
    except MemoryError:
        raise ReviewerError(
            "The import ran out of memory. Give it more, or leave out the largest samples."
        ) from None


def check_options(options: ImportOptions) -> None:
    if options.run is not None and ("@" in options.run or not options.run.strip()):
        raise ReviewerError(
            f"{option('run')} needs a name without an @, which separates run and arm."
        )
    if options.arm is not None and not options.arm.strip():
        raise ReviewerError(f"{option('arm')} needs a name.")
    if options.pass_at is not None and not math.isfinite(options.pass_at):
        raise ReviewerError(f"{option('pass_at')} must be a finite number.")


def _watched(
    batches: Iterable[AttemptColumns], file: LogFile, watcher: Watcher
) -> Iterator[AttemptColumns]:
    read = shown = 0
    for batch in batches:
        if (read := read + len(batch.task)) >= shown + 500:
            share, shown = file.share_read, read
            doing = f"{shorten(Path(str(file)).name, 28)}: {read:,} samples"
            watcher.progress(doing, share or 0, None if share is None else 1)
        yield batch


@contextmanager
def _drafting(database: Path, watcher: Watcher) -> Iterator[ImportDraft]:
    """Open or create the database for an import. If that fails, remove one that it created."""
    with only_import(
        database, lambda: watcher.tell(f"Waiting for another import into {database}.")
    ):
        is_new = not database.exists()
        try:
            with Workspace(database, create=True) as workspace, ImportDraft(workspace.db) as draft:
                yield draft
        except BaseException:
            with suppress(OSError):
                if is_new and not _is_in_use(database):
                    database.unlink()
            raise


def _is_in_use(database: Path) -> bool:
    try:
        with (
            Workspace(database) as workspace,
            workspace.db.without_waiting(),
            workspace.db.transaction(),
        ):
            return bool(workspace.pins())
    except ReviewerError:
        return database.stat().st_size > 0
