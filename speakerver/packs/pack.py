"""The pack and its file: a zip archive of ONNX networks, plain NumPy arrays and a JSON manifest, with no pickle."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from speakerver.encoders.front_ends import RECIPES, Encoder, FrontEnd
from speakerver.encoders.listener import Listener
from speakerver.errors import PackError
from speakerver.scoring.calibration import Calibration
from speakerver.scoring.cohort import Background
from speakerver.scoring.projection import Projection
from speakerver.util.arrays import Floats
from speakerver.util.files import StrPath, replacing

FORMAT_VERSION = 1
MAX_PACK_BYTES = 900 * 2**20


@dataclass(frozen=True)
class Sources:
    """What a pack was built or calibrated from, so that an evaluation can tell when it meets the same people."""

    speakers: list[str]
    recordings: list[str]
    """Digests of the decoded audio."""


@dataclass(frozen=True, eq=False)
class Pack:
    id: str
    """A hash of all that a voiceprint depends on. It leaves the calibration out."""
    listener: Listener
    projection: Projection
    background: Background
    calibration: Calibration
    sources: Sources

    @classmethod
    def assemble(
        cls,
        listener: Listener,
        projection: Projection,
        background: Background,
        calibration: Calibration,
        sources: Sources,
    ) -> "Pack":
        encoder = listener.front_end.encoder
        digest = hashlib.sha256(encoder.recipe.encode() if encoder else b"")
        for member in _members(listener, projection, background).values():
            digest.update(member)
        pack = cls(digest.hexdigest()[:16], listener, projection, background, calibration, sources)
        # The file holds half-precision values, and a pack must score alike before and after it is saved.
        return cls.from_bytes(pack.to_bytes(), "the new pack")

    @classmethod
    def load(cls, path: StrPath) -> "Pack":
        try:
            if Path(path).stat().st_size > MAX_PACK_BYTES:
                raise PackError(f"{path} is too large to be a pack: make one with speakerver background build")
            return cls.from_bytes(Path(path).read_bytes(), str(path))
        except OSError as error:
            raise PackError(f"cannot read the pack {path}: {error.strerror}; check the path") from error

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> "Pack":
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_PACK_BYTES:
                    raise ValueError("too large")
                manifest = json.loads(archive.read("manifest.json"))
                if manifest["format"] > FORMAT_VERSION:
                    raise PackError(
                        f"{name} was written by a newer release (pack format {manifest['format']}): upgrade speakerver"
                    )
                if manifest["recipe"] not in (None, *RECIPES):
                    raise PackError(f"{name} needs the front end {manifest['recipe']!r}: upgrade speakerver")
                return cls._from_archive(archive, manifest)
        except (
            zipfile.BadZipFile,
            zlib.error,
            KeyError,
            ValueError,
            TypeError,
            EOFError,
            RuntimeError,
            OSError,
        ) as error:
            raise PackError(f"{name} is damaged, or is not a background pack: restore it or build it again") from error

    @classmethod
    def _from_archive(cls, archive: zipfile.ZipFile, manifest: dict[str, Any]) -> "Pack":
        def array(name: str) -> Floats:
            return np.asarray(np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False))

        encoder = Encoder(manifest["recipe"], archive.read("encoder.onnx")) if manifest["recipe"] else None
        return cls(
            manifest["id"],
            Listener(archive.read("detector.onnx"), FrontEnd(manifest["front_end"], encoder)),
            Projection(array("mean"), array("transform"), array("frame_length")),
            Background(array("centres").astype(np.float32), array("frames"), array("probes").astype(np.float32)),
            Calibration(**manifest["calibration"]),
            Sources(**manifest["sources"]),
        )

    def is_refit_of(self, other: "Pack") -> bool:
        """Tell whether this is `other`, calibrated on recordings that `other` has not met."""
        recalibrated = self.id == other.id and self.calibration != other.calibration
        return recalibrated and not set(self.sources.recordings) <= set(other.sources.recordings)

    def to_bytes(self) -> bytes:
        encoder = self.listener.front_end.encoder
        manifest = {
            "format": FORMAT_VERSION,
            "id": self.id,
            "front_end": self.listener.front_end.name,
            "recipe": encoder.recipe if encoder else None,
            "calibration": asdict(self.calibration),
            "sources": asdict(self.sources),
        }
        members = {"manifest.json": json.dumps(manifest).encode()} | _members(
            self.listener, self.projection, self.background
        )
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, member in members.items():
                # A bare ZipInfo has a fixed date and no compression: the same pack is the same bytes, and opens fast.
                archive.writestr(zipfile.ZipInfo(name), member)
        return content.getvalue()

    def save(self, path: StrPath) -> None:
        with replacing(Path(path)) as unfinished:
            unfinished.write_bytes(self.to_bytes())


def _members(listener: Listener, projection: Projection, background: Background) -> dict[str, bytes]:
    members = {"detector.onnx": listener.detector}
    if listener.front_end.encoder:
        members["encoder.onnx"] = listener.front_end.encoder.network
    for part, precision in ((projection, np.float32), (background, np.float16)):
        for name, array in vars(part).items():
            content = io.BytesIO()
            np.save(content, np.ascontiguousarray(array, precision))
            members[f"{name}.npy"] = content.getvalue()
    return members
