"""A pack's file: a zip archive of ONNX networks, plain NumPy arrays and a JSON manifest, with no pickle."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from speakerver.encoders.encoder import Encoder
from speakerver.encoders.features import Features
from speakerver.encoders.front_end import FrontEnd
from speakerver.encoders.segments import Segmentation
from speakerver.errors import PackError, shortened
from speakerver.packs import format_1
from speakerver.packs.pack import Pack, Sources
from speakerver.scoring.background import Background
from speakerver.scoring.calibration import Calibration
from speakerver.scoring.projection import Projection
from speakerver.scoring.scorer import Scorer
from speakerver.util import files, outputs
from speakerver.util.arrays import Floats
from speakerver.util.files import StrPath
from speakerver.util.onnx import OnnxNetwork

FORMAT_VERSION = 2
MAX_PACK_BYTES = 900 * 2**20

_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, RuntimeError, OSError)


def assemble(front_end: FrontEnd, scorer: Scorer, sources: Sources) -> Pack:
    digest = hashlib.sha256(json.dumps(_declaration(front_end) | {"name": None}).encode())
    for member in _members(front_end, scorer).values():
        digest.update(member)
    # The file holds half-precision values, and a pack must score alike before and after it is saved.
    return from_bytes(to_bytes(Pack(digest.hexdigest()[:16], front_end, scorer, sources)), "the new pack")


def load(path: StrPath) -> Pack:
    name = shortened(str(path))
    try:
        if Path(path).stat().st_size > MAX_PACK_BYTES:
            raise PackError(f"{name} is too large to be a pack: build one from a folder of speakers")
        return from_bytes(Path(path).read_bytes(), name)
    except OSError as error:
        raise PackError(f"cannot read the pack {name}: {error.strerror}; check the path") from None


def save(pack: Pack, path: StrPath) -> None:
    # It holds embeddings of the speakers whom it was built from.
    with outputs.writing(Path(path), private=True) as file:
        file.write(to_bytes(pack))


def from_bytes(content: bytes, name: str) -> Pack:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_PACK_BYTES:
                raise ValueError("too large")
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format"] > FORMAT_VERSION:
                raise NotImplementedError(f"pack format {manifest['format']}")
            if manifest["format"] == 1:
                return _with_bundled_screen(_read(archive, format_1.migrated(manifest)))
            return _read(archive, manifest)
    except NotImplementedError as error:
        cause = shortened(str(error))
        raise PackError(f"{name} was written by a newer release ({cause}): upgrade speakerver") from error
    except _DAMAGE as error:
        raise PackError(f"{name} is damaged, or is not a pack: restore it or build it again") from error


def to_bytes(pack: Pack) -> bytes:
    manifest = {
        "format": FORMAT_VERSION,
        "id": pack.id,
        "front_end": _declaration(pack.front_end),
        "calibration": asdict(pack.calibration),
        "sources": asdict(pack.sources),
    }
    members = {"manifest.json": json.dumps(manifest).encode()} | _members(pack.front_end, pack.scorer)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            # A bare ZipInfo has a fixed date and no compression: the same pack is the same bytes, and opens fast.
            archive.writestr(zipfile.ZipInfo(name), member)
    return content.getvalue()


def _read(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> Pack:
    def array(name: str) -> Floats:
        return np.asarray(np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False))

    def network(name: str) -> OnnxNetwork | None:
        return OnnxNetwork(archive.read(f"{name}.onnx")) if f"{name}.onnx" in archive.namelist() else None

    declared = manifest["front_end"]
    front_end = FrontEnd(
        detector=OnnxNetwork(archive.read("detector.onnx")),
        encoder=Encoder(declared["name"], Features(**declared["features"]), network("encoder")),
        segmentation=Segmentation(**declared["segmentation"]),
        screen=network("screen"),
        augments_enrollment=declared["augments_enrollment"],
    )
    speakers = array("centres").astype(np.float32), array("frames"), array("probes").astype(np.float32)
    has_whitening = "whitening.npy" in archive.namelist()
    scorer = Scorer(
        Projection(array("mean"), array("transform"), array("frame_length")),
        Background(*speakers, array("whitening")) if has_whitening else Background.of(*speakers),
        Calibration(**manifest["calibration"]),
        has_encoder=front_end.encoder.network is not None,
    )
    return Pack(manifest["id"], front_end, scorer, Sources(**manifest["sources"]))


def _with_bundled_screen(pack: Pack) -> Pack:
    """Format 1 had none, and so let strangers pass in a whisper. It changes no score."""
    return replace(pack, front_end=replace(pack.front_end, screen=load(files.BUNDLED_PACK).front_end.screen))


def _declaration(front_end: FrontEnd) -> dict[str, Any]:
    return {
        "name": front_end.encoder.name,
        "features": asdict(front_end.encoder.features),
        "segmentation": asdict(front_end.segmentation),
        "augments_enrollment": front_end.augments_enrollment,
    }


def _members(front_end: FrontEnd, scorer: Scorer) -> dict[str, bytes]:
    networks = {"detector": front_end.detector, "encoder": front_end.encoder.network, "screen": front_end.screen}
    projection, background = scorer.projection, scorer.background
    arrays = {
        "mean": (projection.mean, "<f4"),
        "transform": (projection.transform, "<f4"),
        "frame_length": (projection.frame_length, "<f4"),
        "centres": (background.centres, "<f2"),
        "frames": (background.frames, "<f2"),
        "probes": (background.probes, "<f2"),
        "whitening": (background.whitening, "<f4"),
    }
    members = {f"{name}.onnx": network.content for name, network in networks.items() if network}
    for name, (array, precision) in arrays.items():
        content = io.BytesIO()
        np.save(content, np.ascontiguousarray(array, precision))
        members[f"{name}.npy"] = content.getvalue()
    return members
