"""One self-contained HTML page on one system or several."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from speakerver import __version__
from speakerver.evaluation import breakdown, plots
from speakerver.evaluation.analysis import METRIC_LABELS, Analysis
from speakerver.util import outputs


def write_report(path: Path, systems: Sequence[Analysis], settings: Mapping[str, object]) -> None:
    """Write the page. `settings` is what a reader needs to repeat the run."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["svg"] = lambda svg: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    environment.filters["percent"] = lambda rate: "" if rate is None else f"{rate:.2%}"
    page = environment.get_template("report.html").render(
        systems=systems,
        labels=METRIC_LABELS,
        plots=plots,
        breakdown=breakdown,
        settings={"speakerver": __version__, **settings},
    )
    with outputs.writing(path) as file:
        file.write(page.encode(errors="backslashreplace"))
