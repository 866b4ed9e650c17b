"""The file of pruned weights: which arrays it has, and their shapes.

It is an uncompressed `.npz` with `format`, `licence` (UTF-8 bytes), and `<network>.<array>` in float32 for
each network and each array of `_shapes`.
"""

import io
import zipfile
from collections.abc import Mapping

import numpy as np

import linernotes as ln

Arrays = Mapping[str, ln.Array]

FORMAT = 1
NETWORKS = ("msd", "mtt")
# Each block of the first layer: its kernel's frames and bands, and its number of filters before pruning.
FRONT = ((7, 38, 204), (7, 67, 204), (128, 1, 51), (64, 1, 51), (32, 1, 51))
# The residual layers: their number, their kernels' frames, and their channels.
DEPTH, SPAN, CHANNELS = 3, 7, 64
UNITS, TAGS = 200, 50
# Both networks take 6.4 MB with nothing pruned.
MAX_BYTES = 8 * 2**20

LICENCE = """\
The weights of musicnn, by Jordi Pons and Xavier Serra, pruned by linernotes. They come with this notice:

Copyright (c) Music Technology Group, Universitat Pompeu Fabra 2019. Code developed by Jordi Pons \
(www.jordipons.me).

Permission to use, copy, modify, and/or distribute this software for any purpose with or without fee is \
hereby granted, provided that the above copyright notice and this permission notice appear in all copies.

THE SOFTWARE IS PROVIDED "AS IS" AND THE AUTHOR DISCLAIMS ALL WARRANTIES WITH REGARD TO THIS SOFTWARE \
INCLUDING ALL IMPLIED WARRANTIES OF MERCHANTABILITY AND FITNESS. IN NO EVENT SHALL THE AUTHOR BE LIABLE FOR \
ANY SPECIAL, DIRECT, INDIRECT, OR CONSEQUENTIAL DAMAGES OR ANY DAMAGES WHATSOEVER RESULTING FROM LOSS OF \
USE, DATA OR PROFITS, WHETHER IN AN ACTION OF CONTRACT, NEGLIGENCE OR OTHER TORTIOUS ACTION, ARISING OUT OF \
OR IN CONNECTION WITH THE USE OR PERFORMANCE OF THIS SOFTWARE.
"""


def encode(networks: Mapping[str, Arrays]) -> bytes:
    """The file for each network's arrays. The same arrays give the same bytes."""
    arrays: dict[str, ln.Array] = {
        f"{network}.{name}": np.ascontiguousarray(array, "<f4")
        for network in NETWORKS
        for name, array in networks[network].items()
    }
    notice = np.frombuffer(LICENCE.encode(), np.uint8)
    np.savez(file := io.BytesIO(), allow_pickle=False, format=np.int32(FORMAT), licence=notice, **arrays)
    return file.getvalue()


def decode(data: bytes) -> dict[str, Arrays]:
    """Each network's arrays from a stranger's file. Raises `ValueError` with what is wrong."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise ValueError("it is too large")
            if any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist()):
                raise ValueError("it is compressed")
        with np.load(io.BytesIO(data), allow_pickle=False) as stored:
            arrays = {name: np.asarray(stored[name]) for name in stored}
    except Exception as error:
        raise ValueError(f"it is damaged or no file of pruned weights ({error})") from error
    if "format" not in arrays:
        raise ValueError("it is no file of pruned weights")
    if arrays["format"].tolist() != FORMAT:
        raise ValueError("it is in a format of a newer linernotes")
    return {network: _checked(arrays, network) for network in NETWORKS}


def _checked(stored: Arrays, network: str) -> Arrays:
    own = {name.partition(".")[2]: array for name, array in stored.items() if name.startswith(f"{network}.")}
    shapes = _shapes(own)
    if odd := sorted(shapes.keys() ^ own.keys()):
        raise ValueError(f"the array {network}.{odd[0]} is {'unknown' if odd[0] in own else 'missing'}")
    for name, shape in shapes.items():
        if own[name].shape != shape or own[name].dtype != np.float32:
            raise ValueError(f"the array {network}.{name} is not float32 of shape {shape}")
        if not np.isfinite(own[name]).all():
            raise ValueError(f"the array {network}.{name} has numbers that are not finite")
    return own


def _shapes(arrays: Arrays) -> dict[str, tuple[int, ...]]:
    """The shapes that fit the layers' numbers of live filters, which may not exceed musicnn's own."""

    def size(name: str, most: int) -> int:
        return min(arrays[name].size, most) if name in arrays else 0

    shapes: dict[str, tuple[int, ...]] = {"input": (2,)}
    filters = 0
    for k, (frames, bands, most) in enumerate(FRONT):
        filters += (live := size(f"front{k}.bias", most))
        shapes[f"front{k}.kernel"] = (frames, bands, live)
        shapes |= {f"front{k}.{part}": (live,) for part in ("bias", "scale", "shift")}
    channels = size("middle0.shift", CHANNELS)
    for k in range(DEPTH):
        live = size(f"middle{k}.bias", CHANNELS)
        # The first has one more input, of ones, which stands for all the dead filters before it.
        shapes[f"middle{k}.kernel"] = (SPAN, channels if k else filters + 1, live)
        shapes[f"middle{k}.bias"] = (live,)
        shapes[f"middle{k}.scale"] = (live, channels)
        shapes[f"middle{k}.shift"] = (channels,)
    shapes["hidden.kernel"] = (2 * (filters + DEPTH * channels), UNITS)
    shapes |= {f"hidden.{part}": (UNITS,) for part in ("bias", "scale", "shift")}
    return shapes | {"tags.kernel": (UNITS, TAGS), "tags.bias": (TAGS,)}
