"""The commands that keep voiceprints over the years."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from speakerver.cli import options as o
from speakerver.cli.inputs import using
from speakerver.cli.output import ERROR, aligned, progress_bars, show
from speakerver.cli.remedies import with_remedy
from speakerver.errors import some


def upgrade(
    background: Annotated[Path | None, Option(metavar="PACK", help="Default: the one for new stores.")] = None,
    from_: Annotated[
        Path | None, Option("--from", metavar="FOLDER", help="Move those at once who have a subfolder here.")
    ] = None,
    jobs: o.Jobs = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> int:
    """Move the store to a better pack, with no pause and no new enrollment.

    Each speaker moves after a few claims that pass clearly. Run it again to see who has.

    Example: speakerver upgrade
    """
    with using(store) as verifier, progress_bars() as progress:
        state = verifier.upgrade(background, from_=from_, jobs=jobs, progress=progress)
    lines = [f"Failed: {failure.speaker}: {with_remedy(failure.error, failure.code)}" for failure in state.failed]
    lines.append(f"New enrollments use pack {state.pack} ({state.front_end}).")
    lines.append(f"Moved: {len(state.moved)} of {len(state.moved) + len(state.waiting)}.")
    if state.waiting:
        lines.append(f"These move as their claims pass: {some(state.waiting)}")
    show(asdict(state), lines, as_json=as_json)
    return ERROR if state.failed else 0


def opt_out(
    name: o.Name,
    lift: Annotated[bool, Option("--lift", help="Allow the name to be enrolled again.")] = False,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> None:
    """Erase a voiceprint, and refuse to enroll that name again.

    Example: speakerver opt-out alice
    """
    # A mistyped store must not pass for an erasure.
    with using(store) as verifier:
        verifier.opt_out(name, lift=lift)
    line = f"{name} may be enrolled again." if lift else f"{name} has opted out. Only a keyed hash of the name is kept."
    show({"lifted" if lift else "opted_out": name}, [line], as_json=as_json)


def policy(
    retention_days: Annotated[
        int | None, Option(help="Voiceprints expire after so many unused days. 0: never.")
    ] = None,
    audit_days: Annotated[int | None, Option(help="How long audit events are kept.")] = None,
    watchlist_far: Annotated[
        float | None, Option(help="The share of others that the whole watchlist may flag.")
    ] = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> None:
    """Show or change the store's retention periods and its watchlist's rate.

    Example: speakerver policy --retention-days 1095
    """
    with using(store) as verifier:
        now = verifier.policy(retention_days=retention_days, audit_days=audit_days, watchlist_far=watchlist_far)
    rows = [
        ["Unused voiceprints expire", f"after {now.retention_days} days" if now.retention_days else "never"],
        ["Audit events are kept", f"for {now.audit_days} days"],
        ["The watchlist may flag", f"{now.watchlist_far:g} of other people"],
    ]
    show(asdict(now), aligned(rows), as_json=as_json)


def purge(store: o.Store = None, as_json: o.AsJson = False) -> None:
    """Erase the voiceprints and audit events whose retention period is over.

    Example: speakerver purge
    """
    with using(store) as verifier:
        purged = verifier.purge()
    show({"purged": purged}, [f"Expired voiceprints erased: {len(purged)}"], as_json=as_json)
