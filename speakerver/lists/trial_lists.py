"""Trial lists, enrollment lists and score files."""

import codecs
import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from speakerver.errors import InputError, quoted, shortened
from speakerver.lists.columns import (
    HEADER_ADVICE,
    LABELS,
    as_score,
    find_column,
    is_label,
    is_score,
    parsed,
    score_column,
)
from speakerver.lists.tables import Table, read_rows, read_table, spelling
from speakerver.lists.trials import Trials
from speakerver.util import outputs
from speakerver.util.arrays import Floats

_SIDES = {"a": 1, "b": 2, "1": 1, "2": 2}
_CHANNEL_MARK = "#channel="


def read_trials(path: Path) -> Trials:
    table = read_table(path, least_columns=2, is_value=is_label)
    is_named = table.header and table.column_for("label") is None
    if len(table.columns) == 2 or (is_named and not any(is_label(cells[0]) for cells in table.columns)):
        return Trials.of(*_name_columns(table, used=[])[:2], None)
    label = find_column(table, "label", is_label, exclude=[])
    return _trials(table, label, used=[label])


def read_scores(path: Path, key: Trials | None = None) -> tuple[Trials, Floats]:
    """Read scores with their labels, or match them to `key`, where a trial with no score gets minus infinity."""
    table = read_table(path, least_columns=3, is_value=lambda cell: is_score(cell) or is_label(cell))
    score = score_column(table)
    scores = np.fromiter(parsed(table, score, as_score, "a number"), float, len(table.lines))
    if key is None:
        if len(table.columns) < 4:
            raise InputError(f"{path} has no labels: give the trial list too", "no_labels")
        label = find_column(table, "label", is_label, exclude=[score])
        return _trials(table, label, used=[label, score]), scores

    labels = [c for c, cells in enumerate(table.columns) if c != score and all(map(is_label, set(cells)))]
    models, tests, _ = _name_columns(table, used=[score, *labels[: len(table.columns) - 3]])
    listed = _without_sides(list(zip(models, tests, strict=True)))
    by_trial: dict[tuple[str, str], float] = {}
    for row, (trial, value) in enumerate(zip(listed, scores.tolist(), strict=True)):
        if by_trial.setdefault(trial, value) != value:
            raise table.error(row, f"a second, different score for {shortened(' '.join(trial))}; keep one")
    names = _without_sides(key.names())
    if not any(trial in by_trial for trial in names):
        raise InputError(
            f"no trial of the list has a score in {path}: the model and test names must be the same in both"
        )
    return key, np.array([by_trial.get(trial, -math.inf) for trial in names])


def read_enrollments(path: Path, wanted: Iterable[str] = ()) -> dict[str, list[str]]:
    """Read `model clip...` rows; a model may have several. A title reads as a model that is not `wanted`."""
    wanted = set(wanted)
    spellings = {spelling(name): name for name in wanted}
    header, rows = read_rows(path, least_columns=2)
    layout = Table(path, [], [], header)
    model, clip, side = layout.column_for("model") or 0, layout.column_for("test"), layout.column_for("side")
    # Under a header, only the clip column and its like (clip2, or no heading) hold clips.
    stem = header[clip].rstrip("0123456789 _") if header and clip is not None else ""
    other = {c for c, heading in enumerate(header or []) if heading and not heading.startswith(stem)} | {model}
    enrollments: dict[str, list[str]] = {}
    for line, cells in rows:
        clips = [cell for c, cell in enumerate(cells) if cell and c not in other]
        if len(cells) <= max(model, side or 0) or (side is not None and cells[side].casefold() not in _SIDES):
            raise InputError(f"{path}, line {line}: the row needs a model and, under a side heading, a or b")
        if cells[model] not in wanted and (meant := spellings.get(spelling(cells[model]))):
            raise InputError(
                f"{path}, line {line}: the trials spell {quoted(cells[model])} as {quoted(meant)}; use one spelling"
            )
        if side is not None:
            clips = [_on_side(name, cells[side]) for name in clips]
        enrollments.setdefault(cells[model], []).extend(clips)
    return {name: list(dict.fromkeys(clips)) for name, clips in enrollments.items()}


def split_channel(name: str) -> tuple[str, int | None]:
    """Take a clip's name apart into the recording and the channel that a `side` column chose."""
    recording, mark, channel = name.rpartition(_CHANNEL_MARK)
    return (recording, int(channel)) if mark and channel.isdecimal() else (name, None)


def write_rows(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Write rows apart by spaces, with quotes only around names that need them."""
    with outputs.writing(path) as file:
        csv.writer(codecs.getwriter("utf-8")(file, "surrogateescape"), delimiter=" ", lineterminator="\n").writerows(
            rows
        )


def write_scores(path: Path, trials: Trials, scores: Floats) -> None:
    rows = zip(_without_sides(trials.names()), scores.tolist(), strict=True)
    write_rows(path, ((*names, repr(score)) for names, score in rows))


def _trials(table: Table, label: int, used: list[int]) -> Trials:
    is_target = list(
        parsed(table, label, lambda cell: LABELS[cell.casefold()], "a label such as target, nontarget, 1 or 0")
    )
    models, tests, others = _name_columns(table, used)
    extra = {table.header[c] if table.header else f"column {c + 1}": table.columns[c] for c in others}
    trials = Trials.of(models, tests, is_target, extra)
    pairs = trials.models * len(trials.test_names) + trials.tests
    contradicted = np.flatnonzero(~trials.is_target & np.isin(pairs, pairs[trials.is_target]))
    if len(contradicted):
        raise table.error(contradicted[0], "this trial is also listed as a target; keep the right label")
    return trials


def _name_columns(table: Table, used: list[int]) -> tuple[list[str], list[str], list[int]]:
    """Return each row's model and test, and the columns left over."""
    model, test, side = (table.column_for(role) for role in ("model", "test", "side"))
    free = [c for c, cells in enumerate(table.columns) if c not in (*used, model, test) and any(cells)]
    if len(free) < [model, test].count(None):
        raise table.error(0, f"a trial needs a model and a test; {HEADER_ADVICE}")
    model = free.pop(0) if model is None else model
    test = free.pop(0) if test is None else test
    for column in (model, test):
        if "" in table.columns[column]:
            raise table.error(table.columns[column].index(""), "the model or the test is empty; fill it in")
    tests = table.columns[test]
    # A "channel" column may as well hold conditions, such as phone and studio.
    if side is not None and all(cell.casefold() in _SIDES for cell in set(table.columns[side])):
        tests = [_on_side(name, cell) for name, cell in zip(tests, table.columns[side], strict=True)]
    return table.columns[model], tests, free


def _without_sides(trials: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Name the tests as the list does, unless only their side tells two trials apart."""
    if not any(_CHANNEL_MARK in test for _, test in trials):
        return trials
    bare = [(model, split_channel(test)[0]) for model, test in trials]
    return bare if len(set(bare)) == len(set(trials)) else trials


def _on_side(name: str, side: str) -> str:
    return f"{name}{_CHANNEL_MARK}{_SIDES[side.casefold()]}"
