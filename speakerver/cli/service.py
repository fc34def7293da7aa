"""The commands that run the HTTP service and look after it."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from speakerver.cli import options as o
from speakerver.cli.inputs import using
from speakerver.cli.output import aligned, show
from speakerver.engine import keys as key_store
from speakerver.errors import needs_extra
from speakerver.lists.spreadsheet import write_csv
from speakerver.results import AuditEvent
from speakerver.store.keys import Scope
from speakerver.util import clock, outputs

Label = Annotated[str, Argument(metavar="LABEL")]

keys = o.group("Make, list and revoke the service's keys.\n\nExample: speakerver keys create shop --scope verify")


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(help="Beyond loopback, use a TLS proxy.")] = "127.0.0.1",
    workers: Annotated[int, Option(min=1, max=256, help="Processes, each on a core of its own.")] = 1,
    learn: o.Learn = False,
    background: o.Background = None,
    store: o.Store = None,
) -> None:
    """Serve the HTTP API and a page to try it.

    The admin token is $SPEAKERVER_TOKEN, or else a new one that is printed.

    Example: speakerver serve --port 8000
    """
    with needs_extra("server"):
        from speakerver.server import running

    running.serve(
        host,
        port,
        workers,
        store=store,
        background=background,
        learn=learn,
        announce=lambda text: print(text, flush=True),
    )


@keys.command()
def create(
    label: Label,
    scope: Annotated[Scope, Option(help="verify decides; enroll also adds speakers; admin does anything.")],
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> None:
    """Make a key. It is shown only this once.

    Example: speakerver keys create shop --scope verify
    """
    with using(store, may_be_new=True) as verifier:
        key = key_store.create(verifier.context, label, scope)
    show({"key": key, "label": label, "scope": scope}, [key], as_json=as_json)


@keys.command("list")
def list_keys(store: o.Store = None, as_json: o.AsJson = False) -> None:
    """List the keys' labels and scopes.

    Example: speakerver keys list
    """
    with using(store) as verifier:
        rows = [[key.label, key.scope, clock.as_text(key.created_at)] for key in key_store.all_keys(verifier.context)]
    listed = [dict(zip(("label", "scope", "created_at"), row, strict=True)) for row in rows]
    show(
        {"keys": listed},
        aligned([["Label", "Scope", "Created"], *rows]) if rows else ["There are no keys."],
        as_json=as_json,
    )


@keys.command()
def revoke(label: Label, store: o.Store = None, as_json: o.AsJson = False) -> None:
    """Stop a key from working, on every server at once.

    Example: speakerver keys revoke shop
    """
    with using(store) as verifier:
        key_store.revoke(verifier.context, label)
    show({"revoked": label}, [f"Revoked {label}."], as_json=as_json)


def unlock(
    name: Annotated[str | None, Argument(metavar="[NAME]", show_default=False)] = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> None:
    """Clear the count of failed claims on NAME or, with no name, of failed searches.

    Example: speakerver unlock alice
    """
    with using(store) as verifier:
        verifier.unlock(name)
    show({"unlocked": name}, ["The count is cleared."], as_json=as_json)


def audit(
    speaker: Annotated[str | None, Option(metavar="NAME", help="Only the events of this speaker.")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Such as 2027-01-31 or 2027-01-31T14:30, in UTC.")] = None,
    csv: Annotated[Path | None, Option(metavar="OUT.csv", help="Write the events for a spreadsheet.")] = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> None:
    """Show the audit trail, oldest first.

    Example: speakerver audit --speaker alice --since 2027-01-01
    """
    outputs.check_outputs(csv, inputs=[store])
    with using(store) as verifier:
        events = verifier.audit(speaker=speaker, since=since)
    if csv:
        with outputs.writing(csv, private=True) as file:
            write_csv(file, AuditEvent, events)
    rows = [[e.time, e.action, e.outcome, *(text or "" for text in (e.speaker, e.key, e.reference))] for e in events]
    table = aligned([["Time", "Action", "Outcome", "Speaker", "Key", "Reference"], *rows])
    show(
        {"events": [asdict(event) for event in events]},
        [f"Wrote {csv}: {len(events)} events."] if csv else table,
        as_json=as_json,
    )
