"""Every `sh` and `python` block in the docs runs, in order, in a folder that has corpora/ and recordings/."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.serving import serving
from tests.sounds import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "models/README.md", ROOT / "corpora/README.md"]


def blocks(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE))


@pytest.mark.parametrize(
    ("page", "language"),
    [pytest.param(p, kind, id=f"{p.name} {kind}") for p in PAGES for kind in ("sh", "python") if blocks(p, kind)],
)
def test_the_examples_run(page, language, corpus, tmp_path):
    (tmp_path / "corpora").symlink_to(ROOT / "corpora")
    (tmp_path / "recordings").symlink_to(corpus)
    code = blocks(page, language)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "SPEAKERVER_STORE": str(tmp_path / "default.db"), "no_proxy": "127.0.0.1"}
    script = re.sub(r"(?m)^(.*?) +# exit status (\d)$", r"status=0; \1 || status=$?; test $status = \2", code)
    command = ["bash", "-euc", script] if language == "sh" else [sys.executable, "-c", code]
    with ExitStack() as stack:
        if "$URL" in code:
            service = stack.enter_context(serving(tmp_path / "default.db", tmp_path / "log"))
            environment |= {"URL": service.url, "TOKEN": service.token}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
