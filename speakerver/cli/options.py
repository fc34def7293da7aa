"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click
from click import argument, option

from speakerver.mlp.settings import FAST
from speakerver.scoring.calibration import DEFAULT_FAR

Decorator = Callable[[Any], Any]

PATH = click.Path(path_type=Path, readable=False)


def together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


as_json = option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
store = option("--store", type=PATH, help="The store. Default: $SPEAKERVER_STORE, then voices.db in your data folder.")
background = option("--background", type=PATH, metavar="PACK", help="The pack. Default: the one for new stores.")
far = option("--far", default=DEFAULT_FAR, show_default=True, help="The share of strangers that may pass.")
channel = option("--channel", type=int, help="Listen to this channel alone, counted from 1.")
seed = option("--seed", type=click.IntRange(0), default=0, help="Seeds every random choice.")
jobs = option("--jobs", type=int, help="Worker processes. Default: one for each core.")
cluster = option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
report = option("--report", type=PATH, metavar="OUT.html", help="Write a self-contained HTML report.")
trials = option("--trials", type=PATH, metavar="LIST", help="A VoxCeleb, Kaldi, NIST or CSV trial list.")

training = together(
    option(
        "--rule",
        type=click.Choice(["bp", "eml"]),
        help=f"Squared error, or empirical maximum likelihood. Default: {FAST.rule}.",
    ),
    option("--learning-rate", type=float, help=f"The MLP's step size. Default: {FAST.learning_rate} for {FAST.rule}."),
    option(
        "--momentum", type=float, help=f"The share of each step that carries into the next. Default: {FAST.momentum:g}."
    ),
    option(
        "--objective",
        type=float,
        help=f"E_obj: stop when the mean error energy is below it. Default: {FAST.objective}.",
    ),
    option(
        "--skip-lambda",
        type=float,
        help=f"Skip patterns whose error is below this times E_obj. Default: {FAST.skip_lambda}.",
    ),
    option("--cohort-size", type=int, help="How many background speakers the MLP learns against."),
    option("--exact", is_flag=True, help="Train as published, with no speed-up of ours."),
    seed,
)

labelled_recordings = together(
    argument("folder", type=PATH, required=False),
    trials,
    option("--enroll", type=PATH, metavar="LIST", help="Rows of: model clip clip ..."),
    option("--audio-root", type=PATH, metavar="DIR", help="Where the lists' names start. Default: beside the list."),
)
