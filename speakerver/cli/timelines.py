"""The commands that search long recordings."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from speakerver.audio import excerpts
from speakerver.audio.pcm import Pcm
from speakerver.audio.recording import Reading
from speakerver.cli import options as o
from speakerver.cli.inputs import recording, using
from speakerver.cli.output import ERROR, EXIT_STATUS, progress_bars, show
from speakerver.cli.recordings import recordings_in
from speakerver.errors import AudioError, InputError
from speakerver.lists.rttm import label, write_rttm
from speakerver.results import Turn
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.util import files, outputs

_PLOT_FORMATS = (".png", ".svg", ".pdf")


def diarize(
    audio: o.Audio,
    voices: Annotated[int | None, Option(help="How many people speak, if you know.")] = None,
    rttm: Annotated[Path | None, Option(metavar="OUT", help="Write the turns as RTTM.")] = None,
    plot: o.Plot = None,
    far: Annotated[float, Option(help="The chance that a stranger's voice gets an enrolled name.")] = DEFAULT_FAR,
    background: o.Background = None,
    channel: o.Channel = None,
    rate: o.Rate = None,
    encoding: o.Encoding = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> None:
    """Say who speaks when, and name those who are enrolled.

    Example: speakerver diarize meeting.m4a --rttm meeting.rttm --plot meeting.png
    """
    _check_outputs(rttm, plot, [audio, store])
    with using(store, background=background, may_be_new=True) as verifier, progress_bars() as progress:
        turns = verifier.diarize(
            recording(audio), voices, far=far, channel=channel, rate=rate, encoding=encoding, progress=progress
        )
    if rttm:
        write_rttm(rttm, Path(audio).stem, turns)
    _draw(plot, {name: [turn for turn in turns if label(turn) == name] for name in dict.fromkeys(map(label, turns))})
    lines = [f"{_span(turn)}  {label(turn)}" for turn in turns] or ["There is no speech."]
    show({"turns": [asdict(turn) for turn in turns]}, lines, as_json=as_json)


def find(
    name: o.Name,
    audio: Annotated[list[str], Argument(metavar="AUDIO...", help="Files in any format, or folders of them.")],
    far: Annotated[float, Option(help="False finds per minute of other people's speech.")] = DEFAULT_FAR,
    extract: Annotated[Path | None, Option(metavar="FOLDER", help="Cut each turn out, as a FLAC file.")] = None,
    plot: o.Plot = None,
    channel: o.Channel = None,
    rate: o.Rate = None,
    encoding: o.Encoding = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> int:
    """Find the times at which NAME speaks.

    Exit status: 0 found, 1 not found, 2 error. An unreadable file is reported, and the others are still searched.

    Example: speakerver find alice archive/ --extract alice/
    """
    names = recordings_in(audio)
    _check_outputs(None, plot, [*names, store])
    if extract and "-" in names:
        raise InputError("--extract reads each recording twice, so it needs files and not standard input")
    found: dict[str, list[Turn]] = {}
    failed, extracted = [], []
    with using(store) as verifier, progress_bars() as progress:
        for number, given in enumerate(names, start=1):
            try:
                found[given] = verifier.find(
                    name, recording(given), far, channel=channel, rate=rate, encoding=encoding, progress=progress
                )
            except AudioError as error:
                if len(names) == 1:
                    raise
                failed.append(str(error))
            progress("Recordings", number, len(names))
    for given, turns in found.items() if extract else ():
        spans = [(turn.start, turn.end) for turn in turns]
        extracted += excerpts.cut_out(given, Reading(channel, Pcm.if_given(rate, encoding)), spans, Path(str(extract)))
    _draw(plot, found)

    lines = [f"{given}  {_span(turn)}" for given, turns in found.items() for turn in turns]
    result = {
        "recordings": [
            {"recording": given, "turns": [asdict(turn) for turn in turns]} for given, turns in found.items()
        ],
        "extracted": [str(path) for path in extracted],
        "failed": failed,
    }
    show(result, [*(lines or [f"{name} was not found."]), *(f"Failed: {cause}" for cause in failed)], as_json=as_json)
    return ERROR if failed else EXIT_STATUS["accept" if lines else "reject"]


def _check_outputs(rttm: Path | None, plot: Path | None, inputs: list[str | None]) -> None:
    outputs.check_outputs(rttm, plot, inputs=inputs)
    if plot and plot.suffix.lower() not in _PLOT_FORMATS:
        raise InputError(f"the name of a plot ends in {', '.join(_PLOT_FORMATS)}")


def _draw(path: Path | None, rows: dict[str, list[Turn]]) -> None:
    if path:
        files.keep_font_cache_in_own_folder()
        from speakerver.evaluation.timeline import write_timeline

        write_timeline(path, rows)


def _span(turn: Turn) -> str:
    return " - ".join(
        f"{int(time // 3600)}:{int(time // 60 % 60):02}:{time % 60:05.2f}" for time in (turn.start, turn.end)
    )
