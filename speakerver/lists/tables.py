"""Text tables as tools, spreadsheets and people save them."""

import csv
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from string import digits

from speakerver.errors import InputError

_HEADINGS = {
    "model": "model modelid enroll enrol enrollment enrolment enrollid enrollpath enrollfile enrollmentfile speaker"
    " speakerid spk spkid name claim claimed reference ref clip1 file1 path1 utt1 audio1 wav1",
    "test": "test testid testpath testfile testclip clip clips segment segmentid utterance utt probe file path audio"
    " recording wav clip2 file2 path2 utt2 audio2 wav2",
    "label": "label targettype target istarget same samespeaker key truth groundtruth",
    "score": "score scores llr similarity cosine",
    "side": "side channel",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}
_SAMPLE_LINES = 200
_MOST_TITLE_ROWS = 10

type Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """The rows under any title and header, by column."""

    path: Path
    lines: list[int]
    columns: list[list[str]]
    header: list[str] | None

    @property
    def headings(self) -> list[str]:
        return [_plain(heading) for heading in self.header or []]

    def column_for(self, role: str) -> int | None:
        """Return the column whose heading has that role. Of several, the one with the most usual heading wins."""
        headings = self.headings
        return next((headings.index(heading) for heading in _HEADINGS[role].split() if heading in headings), None)

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")


def read_lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig") as lines:
            yield from lines
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8 (in Excel, as CSV UTF-8)") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error


def read_rows(path: Path, *, least_columns: int) -> tuple[list[str] | None, Iterator[Row]]:
    """Return the header, if there is one, and the rows after it with their line numbers."""
    lines = read_lines(path)
    sample = list(islice(lines, _SAMPLE_LINES))
    unquoted = [re.sub('"[^"]*"', "text", line) for line in sample]

    def fitness(separator: str) -> tuple[bool, int]:
        """A header settles it. Else take the first that gives enough columns, or whose error will make most sense."""
        rows = list(_split(path, unquoted, separator))
        top = [cells for _, cells in rows[:_MOST_TITLE_ROWS]]
        width = _usual_width(rows)
        return any(len(cells) == width and _is_header(cells, top) for cells in top), min(width, least_columns)

    separator = max("\t;,| ", key=fitness)
    rows = _split(path, chain(sample, lines), separator)
    top = list(islice(rows, _MOST_TITLE_ROWS))
    if not top:
        raise InputError(f"{path} is empty: it needs one row for each entry")
    headers = [number for number, (_, cells) in enumerate(top) if _is_header(cells, [row for _, row in top])]
    if not headers:
        return None, chain(top, rows)
    header = top[headers[-1]][1]
    # Joined files repeat their header.
    return header, (row for row in chain(top[headers[-1] :], rows) if row[1] != header)


def read_table(path: Path, *, least_columns: int, is_value: Callable[[str], bool]) -> Table:
    """Read rows of equal shape. `is_value` knows the labels or numbers by which data differs from a title."""
    header, rows = read_rows(path, least_columns=3)
    top = list(islice(rows, _SAMPLE_LINES))
    if not top:
        raise InputError(f"{path} has a header but no rows: add one row for each trial")
    width = len(header) if header else max(_usual_width(top), least_columns)
    titles = 0 if header else _title_rows([cells for _, cells in top], width, is_value)
    table = Table(path, [], [[] for _ in range(width)], header)
    for line, cells in chain(top[titles:], rows):
        table.lines.append(line)
        if len(cells) > width or len(cells) < (least_columns if header else width):
            advice = "fill empty cells, and quote names with separators"
            raise table.error(-1, f"{len(cells)} columns where {width} are expected; {advice}")
        for column, cell in zip(table.columns, chain(cells, [""] * width), strict=False):
            column.append(sys.intern(cell))
    return table


def spelling(name: str) -> str:
    """Names that are equal in this form are more likely one name mistyped than two."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _split(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").replace("\xa0", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}; check the quotes") from error


def _usual_width(rows: Iterable[Row]) -> int:
    widths = Counter(len(cells) for _, cells in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _is_header(cells: list[str], rows: list[list[str]]) -> bool:
    if cells[0] == "#":
        del cells[0]
    # `utt1 utt2` are headings, unless other rows have names such as `utt7`.
    series = {cell.rstrip(digits) for row in rows if row != cells for cell in row if cell[-1:].isdigit()}
    roles = {_ROLES.get(_plain(cell)) for cell in cells if not (cell[-1:].isdigit() and cell.rstrip(digits) in series)}
    return {"model", "test"} <= roles or {"score", "label"} <= roles


def _title_rows(rows: list[list[str]], width: int, is_value: Callable[[str], bool]) -> int:
    """Count the rows above the data. A mistyped first trial is not a title: it names a file, or shares a name."""
    shaped = [cells for cells in rows if len(cells) == width]
    value_columns = [c for c in range(width) if sum(is_value(cells[c]) for cells in shaped) > len(shaped) / 2]
    data = (n for n, cells in enumerate(rows) if len(cells) == width and all(is_value(cells[c]) for c in value_columns))
    first = min(next(data, 0), _MOST_TITLE_ROWS)
    names = {cell for cells in rows[first:] for cell in cells if not is_value(cell)}
    for number, cells in enumerate(rows[:first]):
        names_a_file = len(cells) > 1 and any(
            re.search(r"\w\.(wav|flac|mp3|ogg|opus|m4a|sph)$", cell) for cell in cells
        )
        if not cells[0].startswith("#") and (names_a_file or names.intersection(cells)):
            return number
    return first
