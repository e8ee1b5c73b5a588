"""A checkpoint is a zip of `manifest.json` and `model.onnx`. Loading one runs no Python from it."""

import hashlib
import io
import zipfile

import msgspec
import numpy as np

from models.arrays import array_from_text, array_to_text
from models.checkpoint.manifest import FORMAT, Manifest
from models.checkpoint.model import Model
from models.errors import BrokenCheckpoint
from models.kinds import KINDS

_MANIFEST, _GRAPH = "manifest.json", "model.onnx"
# Another CPU may round differently, and tip a tree's split.
_PROBE_TOLERANCE = 0.02


class _Header(msgspec.Struct):
    format: int


def checksum(graph: bytes) -> str:
    return hashlib.sha256(graph).hexdigest()


def pack(manifest: Manifest, graph: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in (
            (_MANIFEST, msgspec.json.encode(manifest, enc_hook=array_to_text)),
            (_GRAPH, graph),
        ):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return buffer.getvalue()


def model_of(manifest: Manifest, graph: bytes) -> Model:
    return KINDS[manifest.kind].model(manifest, graph)


def load(checkpoint: bytes) -> Model:
    """A model that has passed its checksum and its probe."""
    try:
        return _load(checkpoint)
    except Exception as error:
        raise BrokenCheckpoint(f"The checkpoint cannot be loaded: {error}.") from error


def _load(checkpoint: bytes) -> Model:
    with zipfile.ZipFile(io.BytesIO(checkpoint)) as archive:
        manifest_json, graph = archive.read(_MANIFEST), archive.read(_GRAPH)
    if (found := msgspec.json.decode(manifest_json, type=_Header).format) > FORMAT:
        raise ValueError(f"its format {found} needs a newer anomalyd")
    manifest = msgspec.json.decode(manifest_json, type=Manifest, dec_hook=array_from_text)
    if checksum(graph) != manifest.graph_sha256:
        raise ValueError("its graph does not match its checksum")
    model = model_of(manifest, graph)
    scores = model.probe(np.array(manifest.probe.values))
    if not np.allclose(scores, manifest.probe.scores, rtol=0, atol=_PROBE_TOLERANCE):
        raise ValueError("it does not give the scores that it gave in training")
    return model
