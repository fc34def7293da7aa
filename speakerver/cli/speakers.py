"""The commands that enroll, list and move speakers."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from speakerver.cli import options as o
from speakerver.cli import output
from speakerver.cli.inputs import using
from speakerver.cli.output import aligned, progress_bars
from speakerver.cli.plain import enroll_speaker
from speakerver.cli.remedies import with_remedy
from speakerver.errors import InputError
from speakerver.results import FolderEnrollment, Speaker

Names = Annotated[list[str] | None, Argument(metavar="[NAMES]...", show_default=False)]


def enroll(
    name: Annotated[str | None, Argument(metavar="NAME", show_default=False)] = None,
    audio: Annotated[
        list[str] | None, Argument(metavar="AUDIO...", help="Any format, or - for standard input.")
    ] = None,
    folder: Annotated[Path | None, Option(metavar="DIR", help="Enroll each subfolder under its name instead.")] = None,
    add: o.Add = False,
    replace: o.Replace = False,
    same_person: o.SamePerson = False,
    exclude: o.Exclude = None,
    digits: Annotated[
        list[str] | None, Option(metavar="DIGITS,...", help="What each recording says, in order.")
    ] = None,
    consent: o.Consent = None,
    watchlist: Annotated[
        bool, Option("--watchlist", help="Screen others for this voice. It cannot be claimed.")
    ] = False,
    ignore_watchlist: Annotated[bool, Option("--ignore-watchlist", help="Enroll despite a match with it.")] = False,
    background: o.Background = None,
    channel: o.Channel = None,
    rate: o.Rate = None,
    encoding: o.Encoding = None,
    rule: o.Rule = None,
    learning_rate: o.LearningRate = None,
    momentum: o.Momentum = None,
    objective: o.Objective = None,
    skip_lambda: o.SkipLambda = None,
    cohort_size: o.CohortSize = None,
    exact: o.Exact = False,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> int:
    """Make a voiceprint from a few recordings.

    For challenges, have the speaker read 3805172946, 6194028735 and 7248530619, and give those as --digits.

    Example: speakerver enroll alice one.wav two.m4a three.mp3
    """
    shared: dict[str, Any] = {
        "add": add,
        "replace": replace,
        "same_person": same_person,
        "exclude": exclude or (),
        "consent": consent,
        "watchlist": watchlist,
        "channel": channel,
        "rule": rule,
        "learning_rate": learning_rate,
        "momentum": momentum,
        "objective": objective,
        "skip_lambda": skip_lambda,
        "cohort_size": cohort_size,
        "exact": exact,
        "seed": seed,
    }
    if folder and not (name or digits or rate or encoding or ignore_watchlist):
        with using(store, background=background, may_be_new=True) as verifier, progress_bars() as progress:
            return _show_folder(verifier.enroll_folder(folder, jobs=jobs, progress=progress, **shared), as_json)
    if folder or name is None or not audio:
        raise InputError("give a NAME and its AUDIO, or --folder with no name, digits, rate or encoding")
    said = None
    if digits:
        # An option takes one word, so the later strings of `--digits A B C` arrive among the recordings.
        spilled = [word for word in audio if word.isdecimal() and not Path(word).exists()]
        audio = [word for word in audio if word not in spilled]
        said = [string for given in digits for string in given.split(",")] + spilled
    shared |= {"digits": said, "ignore_watchlist": ignore_watchlist, "rate": rate, "encoding": encoding}
    return enroll_speaker(name, audio, store, as_json, background, **shared)


def list_(store: o.Store = None, as_json: o.AsJson = False) -> None:
    """List the enrolled speakers.

    Example: speakerver list --json
    """
    with using(store) as verifier:
        speakers = verifier.list()
    rows = [[s.name, f"{s.speech_seconds:.1f} s", str(s.recordings), s.enrolled_at, _notes(s)] for s in speakers]
    lines = aligned([["Name", "Speech", "Recordings", "Enrolled", ""], *rows]) if rows else ["Nobody is enrolled."]
    output.show({"speakers": [asdict(speaker) for speaker in speakers]}, lines, as_json=as_json)


def show(name: o.Name, store: o.Store = None, as_json: o.AsJson = False) -> None:
    """Show all that is kept about a person.

    Example: speakerver show alice --json
    """
    with using(store) as verifier:
        kept = verifier.show(name)
    rows = [
        ["Name", f"{kept.name}  {_notes(kept)}"],
        ["Enrolled", f"{kept.enrolled_at}, from {kept.speech_seconds:.1f} s of speech"],
        ["Consent", kept.consent or "none on record"],
        ["Last used", kept.last_used_at],
        ["Expires", kept.expires_at or "never"],
        ["Failed claims", str(kept.failed_claims)],
    ]
    for voiceprint in kept.voiceprints:
        learned = sum(source.learned for source in voiceprint.recordings)
        sources = f"embeddings of {len(voiceprint.recordings) - learned} recordings and {learned} claims"
        rows.append(["Voiceprint", f"pack {voiceprint.pack}: {sources}, {voiceprint.bytes} bytes, no audio"])
    rows += [["Event", f"{event.time} {event.action}: {event.outcome}"] for event in kept.events]
    output.show(asdict(kept), aligned(rows), as_json=as_json)


def remove(name: o.Name, store: o.Store = None, as_json: o.AsJson = False) -> None:
    """Delete a speaker and every trace of them.

    Example: speakerver remove alice
    """
    with using(store) as verifier:
        verifier.remove(name)
    output.show({"removed": name}, [f"Removed {name}."], as_json=as_json)


def export(
    file: Annotated[str, Argument(metavar="FILE")],
    names: Names = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> None:
    """Copy all speakers, or NAMES, to a new file.

    Example: speakerver export team.db alice bob
    """
    with using(store) as verifier:
        copied = verifier.export(file, names or None)
    output.show({"exported": copied}, [f"Speakers exported to {file}: {len(copied)}"], as_json=as_json)


def import_(
    source: Annotated[str, Argument(metavar="FILE|URL")],
    names: Names = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite speakers of the same names.")] = False,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> None:
    """Copy all speakers, or NAMES, from an export or another store.

    Example: speakerver import team.db
    """
    with using(store, may_be_new=True) as verifier:
        copied = verifier.import_(source, names or None, replace=replace)
    output.show({"imported": copied}, [f"Speakers imported: {len(copied)}"], as_json=as_json)


def _show_folder(result: FolderEnrollment, as_json: bool) -> int:
    lines = [f"Failed: {failure.speaker}: {with_remedy(failure.error, failure.code)}" for failure in result.failed]
    lines.append(f"Speakers enrolled: {len(result.enrolled)}. Failed: {len(result.failed)}.")
    output.show(asdict(result), lines, as_json=as_json)
    return output.ERROR if result.failed else 0


def _notes(speaker: Speaker) -> str:
    notes = {
        "digits": speaker.digits,
        "watchlist": speaker.watchlist,
        "expired": speaker.expired,
        "not yet moved": not speaker.moved,
    }
    return ", ".join(note for note, applies in notes.items() if applies)
