"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer


def group(help: str | None) -> Typer:
    # Plain help keeps rich, which is slow to import, out of every start.
    return Typer(
        help=help,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"max_content_width": 110},
    )


AsJson = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Store = Annotated[
    str | None,
    Option(metavar="FILE|URL", help="The store. Default: $SPEAKERVER_STORE, then voices.db in your data folder."),
]
Background = Annotated[Path | None, Option(metavar="PACK", help="The pack. Default: the one for new stores.")]
Name = Annotated[str, Argument(metavar="NAME", show_default=False)]
Audio = Annotated[str, Argument(metavar="AUDIO", help="A file in any format, or - for standard input.")]
Audios = Annotated[list[str], Argument(metavar="AUDIO...", help="Files in any format.")]

Far = Annotated[float, Option(help="The share of strangers that may pass.")]
Channel = Annotated[int | None, Option(help="Listen to this channel alone, counted from 1.")]
Rate = Annotated[int | None, Option(help="The sample rate of headerless audio.")]
Encoding = Annotated[Literal["s16le", "f32le", "mulaw", "alaw"] | None, Option(help="The samples of headerless audio.")]
Exclude = Annotated[list[str] | None, Option(metavar="NAME", help="Drop this enrolled speaker's turns. Repeatable.")]
Challenge = Annotated[str | None, Option(metavar="ID", help="The challenge that the audio answers.")]
WithoutChallenge = Annotated[bool, Option("--without-challenge", help="Judge a speaker with digits by voice alone.")]
Learn = Annotated[bool, Option("--learn", help="Let claims that pass by a wide margin teach the voiceprint.")]

Add = Annotated[bool, Option("--add", help="Extend an existing voiceprint.")]
Replace = Annotated[bool, Option("--replace", help="Overwrite an existing voiceprint.")]
SamePerson = Annotated[bool, Option("--same-person", help="Take the audio even if it sounds like someone else.")]
Consent = Annotated[str | None, Option(metavar="REFERENCE", help="Where the person's consent is on record.")]

Seed = Annotated[int, Option(min=0, help="Seeds every random choice.")]
Jobs = Annotated[int | None, Option(help="Worker processes. Default: one for each core.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
Report = Annotated[Path | None, Option(metavar="OUT.html", help="Write a self-contained HTML report.")]
Plot = Annotated[Path | None, Option(metavar="OUT.png", help="Draw a timeline, as PNG, SVG or PDF.")]

LabelledFolder = Annotated[Path | None, Argument(metavar="[FOLDER]", show_default=False)]
Trials = Annotated[Path | None, Option(metavar="LIST", help="A VoxCeleb, Kaldi, NIST or CSV trial list.")]
Enroll = Annotated[Path | None, Option(metavar="LIST", help="Rows of: model clip clip ..., or a SpeechBrain manifest.")]
AudioRoot = Annotated[Path | None, Option(metavar="DIR", help="Where the lists' names start. Default: beside them.")]

Rule = Annotated[Literal["bp", "eml"] | None, Option(help="Squared error, or by default empirical maximum likelihood.")]
LearningRate = Annotated[float | None, Option(help="The MLP's step size.")]
Momentum = Annotated[float | None, Option(help="The share of each step that carries into the next.")]
Objective = Annotated[float | None, Option(help="E_obj: stop when the mean error energy is below it.")]
SkipLambda = Annotated[float | None, Option(help="Skip patterns whose error is below this times E_obj.")]
CohortSize = Annotated[int | None, Option(help="How many of the pack's speakers the MLP learns against.")]
Exact = Annotated[bool, Option("--exact", help="Train as published, with no speed-up of ours.")]
