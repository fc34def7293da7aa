"""Each feature through the CLI, Python and HTTP, beside the peers."""

import importlib.util
import sys
from functools import partial
from pathlib import Path

import httpx

from scripts.benchmarks import inputs, peers
from scripts.benchmarks.timing import SPEAKERVER, milliseconds, run_process, serving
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
    rows = []
    for name, pack in packs.items():
        store = ["--store", folder / f"{name}.db"]
        enroll = [*SPEAKERVER, "enroll", "--replace", *store, "someone"]
        verify = [*SPEAKERVER, "verify", *store, "someone"]
        first = run_process(
            [*enroll, *audio.enroll, "--background", pack], NUMBA_CACHE_DIR=str(folder / f"{name}-kernel")
        )
        cases = [([*enroll, *audio.enroll], 11), ([*verify, audio.short], 11), ([*verify, audio.long], 1)]
        cases.append(([*SPEAKERVER, "identify", *store, audio.short], 5))
        rows.append(
            [name, f"{first.seconds:.2f} s", *(run_process(command, repeats=repeats) for command, repeats in cases)]
        )
    for name, encoder in PEERS.items():
        script, vector = [sys.executable, peers.__file__, encoder], folder / "peer.npy"
        first = run_process([*script, "enroll", vector, *audio.enroll], NUMBA_CACHE_DIR=str(folder / f"{name}-kernel"))
        cases = [
            (["enroll", vector, *audio.enroll], 11),
            (["verify", vector, audio.short], 11),
            (["verify", vector, audio.long], 1),
        ]
        rows.append(
            [
                name,
                f"{first.seconds:.2f} s",
                *(run_process([*script, *case], repeats=repeats) for case, repeats in cases),
                "",
            ]
        )
    header = ["", "First enroll", "Enroll 15 s", "Verify 3 s", "Verify 10 min", "Identify 3 s"]
    print_table("Command line, from start to exit, with peak memory", header, rows)


def warm_calls(folder: Path, packs: dict[str, Path], audio: inputs.Recordings) -> None:
    rows = []
    for name, pack in packs.items():
        verifier = Verifier(folder / f"{name}.db", background=pack)
        in_python = [
            milliseconds(partial(verifier.enroll, "someone", audio.enroll, replace=True), 9),
            milliseconds(partial(verifier.verify, "someone", audio.short), 51),
            milliseconds(partial(verifier.verify, "someone", audio.long), 1),
            milliseconds(partial(verifier.identify, audio.short), 21),
        ]
        with serving(folder / f"{name}.db") as (client, _):
            over_http = [
                milliseconds(partial(send, client, "PUT", "speakers/someone?replace=true", audio.enroll), 9),
                milliseconds(partial(send, client, "POST", "speakers/someone/verify?far=0.5", [audio.short]), 51),
                milliseconds(partial(send, client, "POST", "speakers/someone/verify?far=0.5", [audio.long]), 1),
                milliseconds(partial(send, client, "POST", "identify?far=0.5", [audio.short]), 21),
            ]
        rows += [
            [f"{name}, {way}", *(f"{t:.1f}" for t in times)]
            for way, times in (("Python", in_python), ("HTTP", over_http))
        ]
    for name, encoder in PEERS.items():
        embed = peers.resemblyzer_encoder() if encoder == "resemblyzer" else peers.onnx_encoder(encoder)
        enroll = milliseconds(partial(peers.enrolled, embed, list(map(str, audio.enroll))), 5)
        rows.append(
            [
                f"{name}, embedding only",
                f"{enroll:.1f}",
                f"{milliseconds(partial(embed, str(audio.short)), 31):.1f}",
                "",
                "",
            ]
        )
    print_table("Warm calls, in ms", ["", "Enroll 15 s", "Verify 3 s", "Verify 10 min", "Identify 3 s"], rows)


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


def send(client: httpx.Client, method: str, route: str, paths: list[Path]) -> httpx.Response:
    return client.request(
        method, f"/v1/{route}", files=[("audio", path.read_bytes()) for path in paths]
    ).raise_for_status()
