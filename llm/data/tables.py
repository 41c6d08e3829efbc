"""Writes a table's rows as JSON Lines. The stages carry this script inside their programs.

Arguments: csv, parquet or arrow; a path, or - for standard input; the columns that are wanted.
A table that has none of those is written whole. A bad one gets status 2, and a reason on stderr
that goes on from the file's name.
"""

import csv
import io
import itertools
import json
import os
import resource
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

Row = dict[str, Any]
MOST_MEMORY = 2 << 30
LONGEST_CELL = 100_000_000
DELIMITERS = "\x1f,;\t|"  # no text has the first, which so reads a single column


class BadTable(Exception):
    pass


def plain(name: str) -> str:
    return name.strip().lower()


def columns_to_write(names: list[str], wanted: set[str]) -> list[str]:
    chosen = [name for name in names if plain(name) in wanted] or names
    for name, count in Counter(chosen).items():
        if count > 1:
            raise BadTable(f'has {count} columns named "{name[:80]}". Rename all but one')
    return chosen


def is_name(cell: str) -> bool:
    """Whether a cell could head a column: it is neither a number nor a sentence."""
    sentence = len(cell.split()) > 4 or cell.rstrip().endswith((".", "!", ",")) or "\n" in cell
    return not cell.strip() or (any(map(str.isalpha, cell)) and len(cell) < 64 and not sentence)


class Header(NamedTuple):
    has_wanted: bool
    width: int
    lines_above: int
    delimiter: str


def find_header(lines: list[str], delimiter: str, wanted: set[str]) -> Header | None:
    """The row of names, which may come after a title and empty rows."""
    reader = csv.reader(lines, delimiter=delimiter)
    rows, above = [], 0
    for cells in reader:
        if any(map(str.strip, cells)):
            rows.append((above, cells))
        above = reader.line_num
    widths = Counter(len(cells) for _, cells in rows)
    width = max(widths, key=lambda each: (widths[each], each), default=0)
    if not any(cell.strip() for _, cells in rows for cell in cells[1:]):
        width = 1

    first = None  # the first that is no title
    for above, cells in rows[:10]:
        if wanted & set(map(plain, cells)) and (len(cells) > 1 or width == 1 or above == 0):
            return Header(True, len(cells), above, delimiter)
        is_title = len(cells) < width or (width > 1 and not any(map(str.strip, cells[1:])))
        if first or is_title:
            continue
        first = above, cells
        if width > 1 and all(map(is_name, cells)) and all(cells[1:width]):
            break
    if not first or not all(map(is_name, first[1])):
        return None
    above, cells = first
    if width == 1 or len(cells) == 1:  # only one word, with no other like it below, is no title
        words = [row[0].strip().isidentifier() for _, row in rows[:2]]
        if words not in ([True], [True, False]):
            return None
    return Header(False, len(cells), above, delimiter)


def is_well_quoted(lines: list[str], delimiter: str) -> bool:
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    try:
        list(reader)
    except csv.Error as error:
        return "end of data" in str(error)
    return True


def csv_rows(wanted: set[str]) -> Iterator[Row]:
    """With Python's own reader: pyarrow's takes a stray quote in silence, and merges rows."""
    csv.field_size_limit(LONGEST_CELL)
    text = io.TextIOWrapper(sys.stdin.buffer, "utf-8", newline="\n")
    lines = iter(lambda: text.readline(LONGEST_CELL + 1), "")
    head: list[str] = []
    size = 0
    for line in lines:
        head.append("\n" if not head and line.lower().startswith("sep=") else line)  # from Excel
        if (size := size + len(line)) > 1 << 18:
            break
    if not size:
        return

    found = [header for each in DELIMITERS if (header := find_header(head, each, wanted))]
    if not found:
        raise BadTable("has no header, such as id,text. Add one, or name its column with --key")
    _, _, above, delimiter = max(found, key=lambda h: (h.has_wanted, h.width, -h.lines_above))
    literal = delimiter == "\t" and not is_well_quoted(head, delimiter)  # TSV often quotes nothing
    reader = csv.reader(
        itertools.chain(head[above:], lines),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
        skipinitialspace=delimiter + " " in head[above],
        strict=True,
    )

    lines_done = above
    try:
        titles = next(reader)
        names = [cell.strip() or f"column {i + 1}" for i, cell in enumerate(titles)]
        named = max(i + 1 for i, cell in enumerate(titles) if cell.strip())
        chosen = {name: names.index(name) for name in columns_to_write(names, wanted)}
        lines_done = above + reader.line_num
        for cells in reader:
            uneven = len(cells) < named or any(map(str.strip, cells[len(names) :]))
            if uneven and any(map(str.strip, cells)):
                raise csv.Error(f"the header has {len(names)} cells, and this row {len(cells)}")
            lines_done = above + reader.line_num
            if cells and cells != titles:  # which come again where files were joined
                cells += [""] * len(names)
                yield {name: cells[i] for name, i in chosen.items()}
    except csv.Error as error:
        if "field limit" in str(error):
            raise
        raise BadTable(
            f"is not valid CSV in line {lines_done + 1}: {error}. A cell with a delimiter, "
            'a line end or a quote belongs in quotes, with "" for each quote inside'
        ) from error


def arrow_rows(kind: str, path: str, wanted: set[str]) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    if pyarrow.cpp_version_info[:3] < (14, 0, 1):  # older ones run code that a file names
        raise BadTable("needs pyarrow 14.0.1 or newer. Install it: ./course get pyarrow")
    try:
        with open(path, "rb") if path != "-" else tempfile.TemporaryFile() as file:
            if path == "-":  # a table's index is at its end
                shutil.copyfileobj(sys.stdin.buffer, file)
            file.seek(0)
            has_index = file.read(6) == b"ARROW1"
            file.seek(0)
            if kind == "parquet":
                table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
                names = columns_to_write(table.schema_arrow.names, wanted)
                batches = table.iter_batches(64, columns=names, use_threads=False)
            elif has_index:
                table = pyarrow.ipc.open_file(file)
                names = columns_to_write(table.schema.names, wanted)
                batches = map(table.get_batch, range(table.num_record_batches))
            else:
                batches = pyarrow.ipc.open_stream(file)
                names = columns_to_write(batches.schema.names, wanted)
            for batch in batches:
                batch.validate(full=True)
                for first in range(0, batch.num_rows, 64):
                    yield from batch.select(names).slice(first, 64).to_pylist()
    except MemoryError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise BadTable(f"cannot be read as {kind.title()}: {reason}") from error


def main(kind: str, path: str, *columns: str) -> int:
    os.environ.update(ARROW_DEFAULT_MEMORY_POOL="system", OPENBLAS_NUM_THREADS="1")
    if not 0 <= resource.getrlimit(resource.RLIMIT_DATA)[0] <= MOST_MEMORY:
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    wanted = set(map(plain, columns))
    as_json = json.JSONEncoder(default=lambda _: 0).encode  # a date or a picture is no text
    try:
        for row in csv_rows(wanted) if kind == "csv" else arrow_rows(kind, path, wanted):
            sys.stdout.write(as_json(row) + "\n")
    except (BadTable, csv.Error) as error:
        print(
            error if isinstance(error, BadTable) else "has a cell of over 100 MB", file=sys.stderr
        )
        return 2
    except MemoryError:
        print("needs over 2 GiB of memory to unpack. Save it in smaller batches", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
