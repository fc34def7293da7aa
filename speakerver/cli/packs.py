"""The commands that make and change packs. Their imports wait, because every command's start would pay for them."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from click import Choice, argument, command, group, option

from speakerver.cli import options as o
from speakerver.cli.output import aligned, progress_bars, show
from speakerver.errors import InputError
from speakerver.packs.pack import Pack
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.util import files
from speakerver.util.workers import Workers
from speakerver.verifier import Verifier

if TYPE_CHECKING:
    from speakerver.evaluation.recalibrate import Refit
    from speakerver.packs.build import Built


def _front_end_options(default: str) -> o.Decorator:
    choices = "filterbank, compact, wespeaker-resnet34 or FILE.onnx."
    families = Choice(["wespeaker", "3d-speaker"])
    return o.together(
        option("--front-end", metavar="NAME", default=default, show_default=True, help=choices),
        option("--family", type=families, help="The features that FILE.onnx expects. Default: by its output's name."),
    )


@group("background")
def background_group() -> None:
    """Make background packs.

    Example: speakerver background build corpus/ -o mine.pack
    """


@background_group.command()
@argument("folder", type=o.PATH)
@option("--output", "-o", type=o.PATH, metavar="PACK", required=True, help="The pack to write.")
@o.together(_front_end_options("compact"), o.seed, o.jobs, o.cluster, o.as_json)
def build(
    folder: Path,
    output: Path,
    front_end: str,
    family: str | None,
    seed: int,
    jobs: int | None,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Build and calibrate a pack.

    FOLDER has one subfolder for each of ten speakers or more.

    Example: speakerver background build corpus/ -o mine.pack --front-end encoder.onnx
    """
    from speakerver.packs.build import build_pack, check_folder
    from speakerver.packs.listeners import listener_for

    files.check_outputs(output, inputs=[Path(front_end), files.default_store()])
    check_folder(folder)
    with progress_bars() as progress:
        listener = listener_for(front_end, family=family, progress=progress)
        built = build_pack(listener, folder, seed=seed, workers=Workers(jobs, cluster), progress=progress)
    built.pack.save(output)
    _show_built(built, output, [], as_json=as_json)


@command()
@option("--recipe", type=o.PATH, metavar="FILE.toml", help="The corpus to download. Default: LibriSpeech dev-clean.")
@o.together(_front_end_options("wespeaker-resnet34"), o.jobs, o.as_json)
def setup(recipe: Path | None, front_end: str, family: str | None, jobs: int | None, as_json: bool) -> None:
    """Get the accuracy of a pretrained encoder.

    This downloads the encoder and a corpus, and makes their pack the one for new stores.

    Example: speakerver setup
    """
    from speakerver.packs.setup import DEFAULT_RECIPE, set_up

    with progress_bars() as progress:
        built = set_up(front_end, recipe or DEFAULT_RECIPE, family=family, workers=Workers(jobs), progress=progress)
    note = "New stores will use it, and existing ones keep their pack. Delete the file to go back to the bundled pack."
    _show_built(built, files.setup_pack(), [note], as_json=as_json)


@command()
@o.labelled_recordings
@option("--background", type=o.PATH, metavar="PACK", help="The pack to refit. Default: the store's.")
@option("--output", "-o", type=o.PATH, metavar="PACK", help="Write the refitted pack.")
@option("--apply", is_flag=True, help="Give the store the new calibration. Nobody enrolls again.")
@o.together(o.far, o.seed, o.jobs, o.store, o.as_json)
def calibrate(
    folder: Path | None,
    trials: Path | None,
    enroll: Path | None,
    audio_root: Path | None,
    background: Path | None,
    output: Path | None,
    apply: bool,
    far: float,
    seed: int,
    jobs: int | None,
    store: Path | None,
    as_json: bool,
) -> None:
    """Refit the calibration on your own recordings.

    Give a FOLDER of ten speakers or more, or --trials, as for evaluate. With neither, --apply gives the store the
    calibration of --background.

    Example: speakerver calibrate recordings/ --apply
    """
    from speakerver.evaluation.recalibrate import recalibrate
    from speakerver.lists import protocol

    files.check_outputs(output, inputs=[store or files.default_store(), trials, enroll])
    verifier = Verifier(store, background=background)
    if apply and not verifier.list():
        raise InputError(
            "--apply needs a store with speakers: check --store, or write a pack with -o and enroll with it"
        )
    if apply and background and not (folder or trials or output):
        verifier.recalibrate(Pack.load(background))
        show({"applied": True}, [f"The store now uses the calibration of {background}."], as_json=as_json)
        return
    pack = Pack.load(background) if background and not apply else verifier.pack()
    plan = protocol.load(folder, trials, enroll, audio_root, seed=seed)
    with progress_bars() as progress:
        refit = recalibrate(pack, plan, far=far, seed=seed, workers=Workers(jobs), progress=progress)
    if output:
        refit.pack.save(output)
    if apply:
        verifier.recalibrate(refit.pack)
    _show_refit(refit, far, output, apply=apply, as_json=as_json)


def _show_refit(refit: "Refit", far: float, output: Path | None, *, apply: bool, as_json: bool) -> None:
    rows = [
        [label, f"{m.eer:.2%}", f"{m.far:.2%}", f"{m.frr:.2%}", f"{m.cllr:.3f}"]
        for label, m in (("Before", refit.before), ("After", refit.after))
    ]
    done = [f"Wrote {output}."] * bool(output) + ["The store now uses the new calibration."] * apply
    lines = [
        *(f"Warning: {warning}" for warning in refit.warnings),
        f"{refit.speakers} speakers at --far {far:g}. After, each trial is scored by a fit that left its speakers out:",
        *aligned([["", "EER", "False accepts", "False rejects", "Cllr"], *rows]),
        *(done or ["Nothing was changed. Add --apply for the store, or -o PACK for a file."]),
    ]
    result = {
        "before": asdict(refit.before),
        "after": asdict(refit.after),
        "speakers": refit.speakers,
        "warnings": refit.warnings,
    }
    show(result | {"applied": apply, "output": output and str(output)}, lines, as_json=as_json)


def _show_built(built: "Built", path: Path, notes: list[str], *, as_json: bool) -> None:
    pack = built.pack
    result = {
        "pack": str(path),
        "id": pack.id,
        "front_end": pack.listener.front_end.name,
        "speakers": len(pack.sources.speakers),
        "held_out_eer": built.held_out_eer,
        "eer_by_condition": built.eer_by_condition,
        "threshold": pack.calibration.threshold(DEFAULT_FAR).value,
        "skipped": built.skipped,
    }
    lines = [
        *(f"Left out: {reason}" for reason in built.skipped),
        f"Wrote {path}: {result['front_end']} front end, {result['speakers']} speakers.",
        f"Held-out EER {built.held_out_eer:.2%}, against each speaker's most similar impostors. By condition:",
        *aligned([["", condition, f"{eer:.2%}"] for condition, eer in built.eer_by_condition.items()]),
    ]
    show(result, lines + notes, as_json=as_json)
