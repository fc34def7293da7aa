"""Each feature through the CLI, Python and HTTP, beside the peers."""

import importlib.util
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx

from scripts.benchmarks import inputs, peers
from scripts.benchmarks.timing import SPEAKERVER, call_by_turns, milliseconds, run_by_turns, run_process, serving
from scripts.suites import CAMPPLUS, SPEECH
from scripts.tables import print_table
from speakerver import Verifier

PEERS = {"CAM++ script": str(CAMPPLUS)} | (
    {"Resemblyzer": "resemblyzer"} if importlib.util.find_spec("resemblyzer") else {}
)


def build_packs(folder: Path, *, large: bool) -> dict[str, Path]:
    """Time `background build`, and return a pack for each front end."""
    corpora = {"29 speakers, 87 s": SPEECH / "suites" / "word" / "background" / "go"} | (
        {"`train`": SPEECH / "train"} if large else {}
    )
    front_ends = {"compact": "compact", "CAM++": str(CAMPPLUS)}
    packs = {name: folder / f"{name}.pack" for name in front_ends}
    rows = [
        [
            name,
            *(
                run_process([*SPEAKERVER, "background", "build", c, "-o", packs[name], "--front-end", value])
                for c in corpora.values()
            ),
        ]
        for name, value in front_ends.items()
    ]
    print_table("`background build` on all cores", ["Front end", *corpora], rows)
    return packs


def commands(folder: Path, packs: dict[str, Path], audio: inputs.Recordings) -> None:
    enroll: list[list[object]] = []
    verify: list[list[object]] = []
    for name, pack in packs.items():
        store = ["--store", folder / f"{name}.db"]
        enroll.append([*SPEAKERVER, "enroll", "--replace", *store, "someone", *audio.enroll])
        verify.append([*SPEAKERVER, "verify", *store, "someone"])
        run_process([*enroll[-1], "--background", pack])
    for name, encoder in PEERS.items():
        script, vector = [sys.executable, peers.__file__, encoder], folder / f"{name}.npy"
        enroll.append([*script, "enroll", vector, *audio.enroll])
        verify.append([*script, "verify", vector])
    columns = {
        "Enroll 15 s": run_by_turns(enroll, 11),
        "Verify 3 s": run_by_turns([[*command, audio.short] for command in verify], 11),
        "Verify 10 min": run_by_turns([[*command, audio.long] for command in verify], 1),
    }
    rows = [list(row) for row in zip([*packs, *PEERS], *columns.values(), strict=True)]
    print_table("Command line, from start to exit, with peak memory", ["", *columns], rows)


def warm_calls(folder: Path, packs: dict[str, Path], audio: inputs.Recordings) -> None:
    enroll: dict[str, Callable[[], object]] = {}
    verify: dict[str, Callable[[Path], object]] = {}
    with ExitStack() as servers:
        for name, pack in packs.items():
            verifier = Verifier(folder / f"{name}.db", background=pack)
            client, _ = servers.enter_context(serving(folder / f"{name}.db"))
            enroll[f"{name}, Python"] = partial(verifier.enroll, "someone", audio.enroll, replace=True)
            enroll[f"{name}, HTTP"] = partial(send, client, "PUT", "speakers/someone?replace=true", *audio.enroll)
            verify[f"{name}, Python"] = partial(verifier.verify, "someone")
            verify[f"{name}, HTTP"] = partial(send, client, "POST", "speakers/someone/verify")
        for name, encoder in PEERS.items():
            embed = peers.resemblyzer_encoder() if encoder == "resemblyzer" else peers.onnx_encoder(encoder)
            enroll[f"{name}, embedding only"] = partial(peers.enrolled, embed, audio.enroll)
            verify[f"{name}, embedding only"] = embed
        columns = {
            "Enroll 15 s": call_by_turns([*enroll.values()], 9),
            "Verify 3 s": call_by_turns([partial(call, audio.short) for call in verify.values()], 31),
            "Verify 10 min": [milliseconds(partial(call, audio.long), 0) for call in verify.values()],
        }
    rows = [[name, *(f"{ms:,.0f}" for ms in times)] for name, *times in zip(enroll, *columns.values(), strict=True)]
    print_table("Warm calls, in ms", ["", *columns], rows)


def evaluation(folder: Path, packs: dict[str, Path]) -> None:
    enroll, trials, seconds = inputs.suite_as_flac("read", folder)
    lists = ["--trials", trials, "--enroll", enroll, "--scores", folder / "scores.txt"]
    costs = {
        name: run_process([*SPEAKERVER, "evaluate", *lists, "--jobs", 1, "--background", pack])
        for name, pack in packs.items()
    }
    for name, encoder in PEERS.items():
        costs[name] = run_process(
            [sys.executable, peers.__file__, encoder, "evaluate", enroll, trials, folder / "scores.txt"]
        )
    rows = [[name, cost, f"{1000 * cost.seconds / seconds:.2f}"] for name, cost in costs.items()]
    print_table(
        "`evaluate` on `read` as FLAC, on one core, from start to exit", ["", "Cost", "ms per audio second"], rows
    )


def send(client: httpx.Client, method: str, route: str, *paths: Path) -> httpx.Response:
    return client.request(
        method, f"/v1/{route}", files=[("audio", path.read_bytes()) for path in paths]
    ).raise_for_status()
