"""Records with one sample each: the native format, and any table that can be mapped to it."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from reviewer.core.attempt_columns import AttemptColumns, BatchedAttempts
from reviewer.core.errors import option
from reviewer.core.logs import ImportOptions, Log, map_option
from reviewer.readers import limits, nested_samples
from reviewer.readers.candidate import LogCandidate, Records
from reviewer.readers.columns import ColumnMapping, has_column_for, mapping_of
from reviewer.readers.files import no_samples
from reviewer.readers.json_documents import JsonOutline
from reviewer.readers.repeat_checks import FirstRows
from reviewer.readers.table_reader import TableProgress, TableReader
from reviewer.readers.values import Record

_ROWS_PEEKED = 50
_BYTES_PEEKED = 16 * limits.MEGABYTE


def read(
    file: LogCandidate,
    records: Records,
    options: ImportOptions,
    earlier: FirstRows,
    progress: TableProgress,
    *,
    is_in_folder: bool,
) -> Log:
    """Return a table's log, from where `progress` stands, and advance that as the log is read.

    A table found in a folder must look like a log in its first rows.
    """
    mapping = mapping_of(options)
    outer = _peek(records)
    each = options.each or _nested_samples(file, [record for _, record in outer], mapping)
    own_keys = nested_samples.own_keys(outer[0][1], each) if each and outer else ()
    records = chain(outer, records)
    if each:
        records = _flattened(file, records, each, progress.bulky)
    elif outer and isinstance(outline := outer[0][1], JsonOutline):
        outline.fill(limits.LARGEST_SAMPLE)
    if not (first := _peek(records)):
        raise no_samples(file)
    choose_columns = partial(ColumnMapping, file, mapping, each, [record for _, record in first])
    columns = choose_columns(own_keys)
    if is_in_folder:
        columns.pick(first)
        columns.check_found()
    # In a table with fewer rows than are peeked at, the next row may yet change the columns.
    is_settled = len(outer) == len(first) == _ROWS_PEEKED
    peeked = range(1, max(outer[-1][0], first[-1][0]) + 1) if is_settled else None

    def batches() -> Iterator[AttemptColumns]:
        kept = choose_columns() if own_keys and progress.has_first_messages else columns
        if (old := kept.chosen.get("passed")) != (own := columns.chosen.get("passed")):
            file.notes.append(
                f"The verdicts of {file} were read from {old!r}, which its samples only inherit, "
                f"as at its first import. To read their own, add {option('each', each)} "
                f"{map_option('passed', str(own))} {option('replace', True)}, "
                "which makes decisions stale."
            )
        reader = TableReader(file, kept, options, earlier, progress)
        yield from reader.attempts(chain(first, records), peeked)

    return file.log(BatchedAttempts(batches()), file.notes, first=first[0][1])


def _peek(records: Records) -> list[tuple[int, Record]]:
    """Take the first records: fewer if they are huge, but two where there are two."""
    first, size = [], 0
    for line, record in islice(records, _ROWS_PEEKED):
        first.append((line, record))
        size += len(repr(record))
        if size > _BYTES_PEEKED and len(first) > 1:
            break
    return first


def _flattened(file: LogCandidate, records: Records, each: str, bulky: set[str]) -> Records:
    for line, record in records:
        yield from (
            (line, row) for row in nested_samples.flatten(record, each, f"{file}:{line}", bulky)
        )


def _nested_samples(file: LogCandidate, first: list[Record], mapping: dict[str, str]) -> str | None:
    """Find the list that holds the samples, where the records are not samples themselves."""
    if "passed" in mapping or not first:
        return None
    if has_column_for("passed", first[0]) and has_column_for("task", [*first[0], *mapping]):
        file.notes += nested_samples.unread_samples(first[0])
        return None
    return nested_samples.find_samples(file, first, file.notes)
