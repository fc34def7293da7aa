"""The command that starts the HTTP service."""

import os
import secrets
from pathlib import Path

from click import IntRange, command, option

from speakerver.cli import options as o
from speakerver.errors import needs_extra
from speakerver.verifier import Verifier


@command()
@option("--port", type=IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port.")
@option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback, use a TLS proxy.")
@o.together(o.background, o.store)
def serve(port: int, host: str, background: Path | None, store: Path | None) -> None:
    """Serve the HTTP API and a page to try it.

    The token is $SPEAKERVER_TOKEN, or else a new one that is printed.

    Example: speakerver serve --port 8000
    """
    with needs_extra("server"):
        from speakerver.server import running

    verifier = Verifier(store, background=background)
    given = os.environ.get("SPEAKERVER_TOKEN", "").strip()
    token = given or secrets.token_urlsafe(24)
    with running.listening(host, port) as (socket, address):
        running.warm_up(verifier)
        # A fragment stays in the browser, so the token in this link reaches no log.
        print(f"Serving on {address}/" if given else f"Token: {token}\nServing on {address}/#token={token}", flush=True)
        running.run(verifier, token, socket)
