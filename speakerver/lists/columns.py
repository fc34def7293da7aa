"""Which column of a table holds what. That is settled for a whole file, never line by line."""

import math
from collections.abc import Callable, Iterable

from speakerver.errors import quoted
from speakerver.lists.tables import Table

HEADER_ADVICE = "add a header row that names the columns: model, test, label, score"
_TARGET_LABELS = "target,tgt,1,1.0,true,yes,same,genuine".split(",")
_IMPOSTOR_LABELS = "nontarget,non-target,non_target,non target,imp,impostor,0,0.0,-1,false,no,different".split(",")
LABELS = dict.fromkeys(_TARGET_LABELS, True) | dict.fromkeys(_IMPOSTOR_LABELS, False)
# WeSpeaker's normalised scores are followed by the label and four quality measures.
_WESPEAKER_COLUMNS, _WESPEAKER_SCORE = 8, 2


def score_column(table: Table) -> int:
    labels = [c for c, cells in enumerate(table.columns) if _mostly(cells, is_label) and all(map(is_label, set(cells)))]
    if len(table.columns) == _WESPEAKER_COLUMNS and not table.header and labels == [_WESPEAKER_SCORE + 1]:
        del table.columns[_WESPEAKER_SCORE + 2 :]
    # Speakers and clips may have whole numbers for names.
    whole = [c for c, cells in enumerate(table.columns) if all(map(str.isdecimal, cells))]
    numeric = [c for c, cells in enumerate(table.columns) if _mostly(cells, is_score)]
    exclude = next((columns for columns in (labels + whole, labels) if set(numeric) - set(columns)), [])
    return find_column(table, "score", is_score, exclude=exclude)


def find_column(table: Table, role: str, fits: Callable[[str], bool], exclude: list[int]) -> int:
    if (named := table.column_for(role)) is not None:
        return named
    likely = [c for c, cells in enumerate(table.columns) if c not in exclude and _mostly(cells, fits)]
    if len(likely) > 1:
        likely = [c for c in likely if all(map(fits, set(table.columns[c])))] or likely
    if len(likely) > 1 and role == "label":
        likely = [c for c in likely if not _mostly(table.columns[c], is_score)] or likely
    if not likely:
        examples = "target, nontarget, 1 or 0" if role == "label" else "0.25"
        raise table.error(0, f"no column holds the {role}s, such as {examples}; {HEADER_ADVICE}")
    if len(likely) > 1:
        raise table.error(0, f"columns {likely[0] + 1} and {likely[1] + 1} could both be the {role}; {HEADER_ADVICE}")
    return likely[0]


def _mostly(cells: list[str], fits: Callable[[str], bool]) -> bool:
    sample = cells[:: 1 + len(cells) // 1000]
    return sum(map(fits, sample)) >= len(sample) / 2


def parsed[T](table: Table, column: int, parse: Callable[[str], T], expected: str) -> Iterable[T]:
    for row, cell in enumerate(table.columns[column]):
        try:
            yield parse(cell)
        except KeyError, ValueError:
            raise table.error(row, f"{quoted(cell)} is not {expected}") from None


def is_label(cell: str) -> bool:
    return cell.casefold() in LABELS


def as_score(cell: str) -> float:
    """Read a decimal point or comma. NaN, a tool's mark of a failed trial, is no score."""
    value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("_", " "))
    return -math.inf if math.isnan(value) else min(value, 1e300)


def is_score(cell: str) -> bool:
    try:
        as_score(cell)
    except ValueError:
        return False
    return True
