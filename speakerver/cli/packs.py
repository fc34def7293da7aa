"""The commands that make and change packs. The slow imports wait, so that the list of commands shows at once."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from speakerver.cli import options as o
from speakerver.cli.inputs import using
from speakerver.cli.output import aligned, progress_bars, show
from speakerver.errors import InputError, StoreError
from speakerver.lists import protocol
from speakerver.packs import archive
from speakerver.packs.front_ends import Family, front_end_for
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.util import files, outputs
from speakerver.util.workers import Workers

if TYPE_CHECKING:
    from speakerver.evaluation.recalibrate import Refit
    from speakerver.packs.build import Built

FrontEndName = Annotated[str, Option(metavar="NAME", help="filterbank, compact, wespeaker-resnet34 or FILE.onnx.")]
FamilyName = Annotated[
    Family | None, Option(help="The features that FILE.onnx expects. Default: by its tensors' names.")
]

background = o.group("Make packs.\n\nExample: speakerver background build corpus/ -o mine.pack")


@background.command()
def build(
    folder: Annotated[Path, Argument(metavar="FOLDER")],
    output: Annotated[Path, Option("--output", "-o", metavar="PACK", help="The pack to write.")],
    front_end: FrontEndName = "compact",
    family: FamilyName = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
    as_json: o.AsJson = False,
) -> None:
    """Build and calibrate a pack.

    FOLDER has one subfolder for each of ten speakers or more.

    Example: speakerver background build corpus/ -o mine.pack --front-end encoder.onnx
    """
    from speakerver.packs.build import build_pack, check_folder

    outputs.check_outputs(output, inputs=[front_end], is_pack=True)
    check_folder(folder)
    with progress_bars() as progress:
        chosen = front_end_for(front_end, family=family, progress=progress)
        built = build_pack(chosen, folder, seed=seed, workers=Workers(jobs, cluster), progress=progress)
    archive.save(built.pack, output)
    _show_built(built, output, [], as_json=as_json)


def setup(
    recipe: Annotated[
        Path | None, Option(metavar="FILE.toml", help="The corpus. Default: LibriSpeech dev-clean.")
    ] = None,
    front_end: FrontEndName = "wespeaker-resnet34",
    family: FamilyName = None,
    jobs: o.Jobs = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> None:
    """Get the accuracy of a pretrained encoder.

    This downloads the encoder and a corpus, and makes their pack the one for new stores.

    Example: speakerver setup
    """
    from speakerver.packs.setup import DEFAULT_RECIPE, set_up

    with progress_bars() as progress:
        built = set_up(front_end, recipe or DEFAULT_RECIPE, family=family, workers=Workers(jobs), progress=progress)
    notes = [
        "New stores will use it. Delete the file to go back to the bundled pack.",
        "To move an existing store to it, with nobody enrolling again, run: speakerver upgrade",
    ]
    _show_built(built, files.setup_pack(), notes, as_json=as_json)
    if sys.stdin.isatty() and sys.stdout.isatty() and not as_json:
        with using(store, may_be_new=True) as verifier:
            if verifier.list(limit=1) and typer.confirm(f"Upgrade {verifier.context.store.label} now?"):
                verifier.upgrade(files.setup_pack())


def calibrate(
    folder: o.LabelledFolder = None,
    trials: o.Trials = None,
    enroll: o.Enroll = None,
    audio_root: o.AudioRoot = None,
    background: Annotated[Path | None, Option(metavar="PACK", help="The pack to refit. Default: the store's.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="PACK", help="Write the refitted pack.")] = None,
    apply: Annotated[bool, Option("--apply", help="Give the store the new calibration. Nobody enrolls again.")] = False,
    far: o.Far = DEFAULT_FAR,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> None:
    """Refit the calibration on your own recordings.

    Give a FOLDER of ten speakers or more, or --trials, as for evaluate. With neither, --apply gives the store the
    calibration of --background.

    Example: speakerver calibrate recordings/ --apply
    """
    from speakerver.evaluation.recalibrate import recalibrate

    outputs.check_outputs(output, inputs=[store, trials, enroll], is_pack=True)
    with using(store, background=background, may_be_new=not apply and (not store or bool(background))) as verifier:
        if apply and not verifier.list(limit=1):
            advice = "check --store, or write a pack with -o and enroll with it"
            raise StoreError(f"--apply needs a store with speakers: {advice}", "empty_store")
        if apply and background and not (folder or trials or output):
            verifier.recalibrate(archive.load(background))
            return show({"applied": True}, [f"The store now uses the calibration of {background}."], as_json=as_json)
        pack = archive.load(background) if background and not apply else verifier.pack()
        plan = protocol.load(folder, trials, enroll, audio_root, seed=seed)
        outputs.check_outputs(output, inputs=plan.files, is_pack=True)
        with progress_bars() as progress:
            refit = recalibrate(pack, plan, far=far, seed=seed, workers=Workers(jobs), progress=progress)
        if apply and not refit.keeps_the_rate:
            raise InputError(f"nothing was changed, because {refit.warnings[-1]}", "misses_far")
        if output:
            archive.save(refit.pack, output)
        if apply:
            verifier.recalibrate(refit.pack)
    return _show_refit(refit, far, output, apply=apply, as_json=as_json)


def _show_refit(refit: Refit, far: float, output: Path | None, *, apply: bool, as_json: bool) -> None:
    rows = [
        [label, f"{m.eer:.2%}", f"{m.far:.2%}", f"{m.frr:.2%}", f"{m.cllr:.3f}"]
        for label, m in (("Before", refit.before), ("After", refit.after))
    ]
    lines = [f"Warning: {warning}" for warning in refit.warnings]
    lines.append(
        f"{refit.speakers} speakers at --far {far:g}, each alone in a store. After is by fits that left them out:"
    )
    lines += aligned([["", "EER", "False accepts", "False rejects", "Cllr"], *rows])
    if output:
        lines.append(f"Wrote {output}.")
    if apply:
        lines.append("The store now uses the new calibration.")
    if not output and not apply:
        lines.append("Nothing was changed. Add --apply for the store, or -o PACK for a file.")
    result = {
        "before": asdict(refit.before),
        "after": asdict(refit.after),
        "speakers": refit.speakers,
        "warnings": refit.warnings,
        "applied": apply,
        "output": output and str(output),
    }
    show(result, lines, as_json=as_json)


def _show_built(built: Built, path: Path, notes: list[str], *, as_json: bool) -> None:
    pack = built.pack
    result = {
        "pack": str(path),
        "id": pack.id,
        "front_end": pack.front_end.encoder.name,
        "speakers": len(pack.sources.speakers),
        "held_out_eer": built.held_out_eer,
        "eer_by_condition": built.eer_by_condition,
        "threshold": pack.calibration.threshold(DEFAULT_FAR),
        "skipped": built.skipped,
        "quantised": built.is_quantised,
    }
    lines = [
        *(f"Left out: {reason}" for reason in built.skipped),
        f"Wrote {path}: {result['front_end']} front end, {result['speakers']} speakers.",
        *(["The encoder runs in 8 bits, which is faster and showed no loss."] if built.is_quantised else []),
        f"Held-out EER {built.held_out_eer:.2%}, against each speaker's most similar impostors. By condition:",
        *aligned([["", condition, f"{eer:.2%}"] for condition, eer in built.eer_by_condition.items()]),
    ]
    show(result, lines + notes, as_json=as_json)
