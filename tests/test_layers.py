import ast

import pytest

from tests.sounds import ROOT

# A layer imports only from those before it.
LAYERS = (
    "errors arrays files folders progress workers names audio mlp frontend background options voiceprint scoring"
    " consistency store results advice decisions enrollment verifier evaluation fitting server cli"
).split()


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    package = ROOT / "speakerver"
    paths = [*package.glob(f"{layer}.py"), *package.glob(f"{layer}/*.py")]
    imports = [
        node
        for path in paths
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom)
    ]
    names = {f"{node.module}.{alias.name}" for node in imports for alias in node.names}
    used = {name.split(".")[1] for name in names if name.startswith("speakerver.")} - {"__version__"}
    assert paths and used <= set(LAYERS[: LAYERS.index(layer) + 1])
