"""Time every feature beside its peers, in one run. It needs Linux, the `dev` extra and ../shared.

python -m scripts.benchmark [--only PART]... [--large]
"""

import tempfile
from pathlib import Path

import click
from threadpoolctl import threadpool_limits

from scripts.benchmarks import inputs, interfaces, load, numerics, scale
from speakerver.util import files

PARTS = ("interfaces", "evaluate", "load", "numerics", "scale")


@click.command(help=__doc__)
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="Run just these parts.")
@click.option("--large", is_flag=True, help="Add the builds from `train`, and a list of VoxCeleb1-E's full size.")
def main(only: tuple[str, ...], large: bool) -> None:
    parts = set(only or PARTS)
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        folder = Path(name)
        audio = inputs.recordings(folder)
        if parts & {"interfaces", "evaluate"}:
            packs = interfaces.build_packs(folder, large=large) | {"compact": files.BUNDLED_PACK}
        if "interfaces" in parts:
            interfaces.commands(folder, packs, audio)
            interfaces.warm_calls(folder, packs, audio)
        if "evaluate" in parts:
            interfaces.evaluation(folder, packs)
        if "load" in parts:
            load.many_clients(folder, audio, seconds=60)
            load.many_speakers(folder, audio)
        if "numerics" in parts:
            numerics.networks()
            numerics.trainer()
            numerics.metrics()
        if "scale" in parts:
            scale.long_lists(folder, large=large)


if __name__ == "__main__":
    main()
