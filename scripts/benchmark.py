"""Time every feature beside its peers, in one run. It needs Linux, the `dev` extra, PostgreSQL and ../shared.

python -m scripts.benchmark [--only PART]... [--large]
"""

import tempfile
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from threadpoolctl import threadpool_limits
from typer import Option

from scripts.benchmarks import failures, features, inputs, interfaces, live, load, numerics, scale
from scripts.running import run
from speakerver.util import files

Part = StrEnum("Part", "interfaces evaluate features streams load failures numerics scale")


def main(
    only: Annotated[list[Part] | None, Option(help="Run just these parts.")] = None,
    large: Annotated[bool, Option(help="Add the builds from `train`, and a list of VoxCeleb1-E's size.")] = False,
) -> None:
    parts = set(only or Part)
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        folder = Path(name)
        audio = inputs.recordings(folder)
        if parts & {Part.interfaces, Part.evaluate}:
            packs = interfaces.build_packs(folder, large=large) | {"compact": files.BUNDLED_PACK}
        if Part.interfaces in parts:
            interfaces.commands(folder, packs, audio)
            interfaces.warm_calls(folder, packs, audio)
        if Part.evaluate in parts:
            interfaces.evaluation(folder, packs)
        if Part.features in parts:
            features.every_interface(folder, audio)
        if Part.streams in parts:
            live.many_streams(folder)
        if Part.load in parts:
            load.two_workers(folder, audio)
            load.both_stores(folder, audio)
            load.many_speakers(folder, audio)
        if Part.failures in parts:
            failures.survive(seconds=300)
        if Part.numerics in parts:
            numerics.networks()
            numerics.trainer()
            numerics.metrics()
        if Part.scale in parts:
            scale.long_lists(folder, large=large)


if __name__ == "__main__":
    run(main, __doc__)
