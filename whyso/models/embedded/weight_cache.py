"""Keeps a model's int8 layers on disk, so that a start need not read, round and pack the checkpoint's weights.

Each layer has a file: its scales, sums and packed weights, and then a checksum, which also covers the model's revision
and the packed layout. A missing, stale or damaged file is made again from the checkpoint, so it changes no result.
"""

import ctypes
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from xxhash import xxh3_128

from whyso.models import hub
from whyso.models.embedded import int8
from whyso.storage import cache_folder, write_atomically

# A cache of gigabytes must not take the last space from the user's own files.
SPARE_BYTES = 1 << 30


class WeightCache:
    """The saved layers of one model. A new revision takes the place of the old one, so the cache does not grow."""

    def __init__(self, source: str) -> None:
        folder = hub.folder_of(source)
        identity = ascii(str(folder.resolve()) if folder else source)
        self._folder = cache_folder() / "int8" / xxh3_128(identity.encode()).hexdigest()
        self._version = (int8.FORMAT, torch.__version__, hub.revision_of(source))
        self._blanks: dict[torch.Size, Tensor] = {}
        with suppress(OSError):
            # A killed process leaves its drafts. If a live one loses a draft, a later start saves that layer.
            for draft in self._folder.glob(".*.tmp"):
                draft.unlink()

    def rounded(self, name: str, weight: Tensor) -> int8.RoundedWeights:
        """Return the layer's saved weights, or else round them and try to save them."""
        path, width = self._folder / name, weight.shape[1]
        with suppress(OSError), path.open("rb") as file:
            weights = self._blank(weight.shape)
            for part in _memory(weights):
                file.readinto(part)
            if file.read() == self._checksum(name, weights, width):
                return weights
        weights = int8.round_weights(weight)
        with suppress(OSError):
            _save(path, b"".join([*_memory(weights), self._checksum(name, weights, width)]))
        return weights

    def _blank(self, shape: torch.Size) -> int8.RoundedWeights:
        """Return memory for a layer's weights. Only packing gives the packed layout, and a copy of it is faster."""
        if shape not in self._blanks:
            self._blanks[shape] = int8.pack(torch.empty(shape, dtype=torch.int8))
        scales, sums = torch.empty(2, shape[0], dtype=torch.float32)
        return int8.RoundedWeights(scales, sums, self._blanks[shape].clone())

    def _checksum(self, name: str, weights: int8.RoundedWeights, width: int) -> bytes:
        """Hash the version, the layer's name and bytes, and its product with a fixed row.

        The product shows that this machine's kernel reads the packed bytes as the one that saved them did.
        """
        row = np.random.default_rng(0).integers(128, size=(1, width), dtype=np.uint8)
        checksum = xxh3_128(ascii((self._version, name)).encode())
        for part in [*_memory(weights), int8.multiply(torch.from_numpy(row), weights).numpy().data]:
            checksum.update(part)
        return checksum.digest()


def _memory(weights: int8.RoundedWeights) -> list[memoryview]:
    """Return writable views of the weights' bytes, which are valid only while `weights` lives.

    A packed tensor cannot be saved or viewed in the usual ways, so this uses its address and its size.
    """
    address, size = torch.ops.mkldnn.data_ptr(weights.packed), torch.ops.mkldnn._nbytes(weights.packed)
    packed = memoryview((ctypes.c_char * size).from_address(address))
    return [weights.scales.numpy().data, weights.sums.numpy().data, packed]


def _save(path: Path, content: bytes) -> None:
    """Replace a layer's file, if the disk has room to spare."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    path.unlink(missing_ok=True)
    if shutil.disk_usage(path.parent).free > len(content) + SPARE_BYTES:
        write_atomically(path, content, mode=0o600, durable=False)
