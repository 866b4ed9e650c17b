"""A made-up release of musicnn, and a pip that sees nothing but a folder of this test's."""

import hashlib
import os
import zipfile
from types import SimpleNamespace

import pytest

from linernotes_plugins.extractors.concepts import release
from made_up_weights import made_up_tensors, write_made_up_weights


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def block(entries):
    body, before = b"", b""
    for key, value in entries:
        shared = max(n for n in range(len(key) + 1) if before.startswith(key[:n]))
        body += varint(shared) + varint(len(key) - shared) + varint(len(value)) + key[shared:] + value
        before = key
    return body + bytes(4) + (1).to_bytes(4, "little")


def as_checkpoint(tensors):
    """The index and the data, with several blocks, a header, and a step counter that is no float."""
    entries, data = [(b"", b"\x08\x01"), (b"a_step", b"\x08\x09\x12\x00\x28\x08")], bytes(8)
    for name, tensor in sorted(tensors.items()):
        shape = b"".join(b"\x12" + varint(1 + len(varint(n))) + b"\x08" + varint(n) for n in tensor.shape)
        place = b"\x20" + varint(len(data)) + b"\x28" + varint(tensor.nbytes) + b"\x35" + bytes(4)
        entries.append((name.encode(), b"\x08\x01\x12" + varint(len(shape)) + shape + place))
        data += tensor.astype("<f4").tobytes()
    index, handles = b"", []
    for start in range(0, len(entries), 20):
        part = block(entries[start : start + 20])
        handles.append((entries[start : start + 20][-1][0], varint(len(index)) + varint(len(part))))
        index += part + bytes(5)
    last = block(handles)
    footer = (bytes(2) + varint(len(index)) + varint(len(last))).ljust(40, b"\0")
    return index + last + bytes(5) + footer + (0xDB4775248B80FB57).to_bytes(8, "little"), data


@pytest.fixture
def checkpoint():
    return as_checkpoint


@pytest.fixture(autouse=True)
def index(tmp_path, monkeypatch):
    """No weights anywhere, and pip's only source is this folder, which starts empty."""
    (folder := tmp_path / "index").mkdir()
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", folder.as_uri())
    monkeypatch.setenv("LINERNOTES_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("LINERNOTES_WEIGHTS", raising=False)
    return folder


@pytest.fixture
def weights(index, tmp_path, monkeypatch):
    path = write_made_up_weights(tmp_path / "made-up.npz")
    monkeypatch.setenv("LINERNOTES_WEIGHTS", str(path))
    return path


@pytest.fixture
def published(index, monkeypatch):
    """A wheel in pip's folder, with the digests that the plugin expects."""
    digests = {}
    with zipfile.ZipFile(path := index / release.WHEEL, "w") as wheel:
        wheel.writestr("musicnn/__init__.py", "raise SystemExit('The release was run.')")
        wheel.writestr(
            "musicnn-0.1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: musicnn\nVersion: 0.1.0\n"
        )
        wheel.writestr("musicnn-0.1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        for seed, network in enumerate(("msd", "mtt")):
            parts = as_checkpoint(made_up_tensors(seed, dead=0.3))
            digests[network] = hashlib.sha256(b"".join(parts)).hexdigest()
            for name, content in zip(release.PARTS, parts):
                wheel.writestr(f"musicnn/{network.upper()}_musicnn/{name}", content)
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    monkeypatch.setattr(release, "WHEEL_SHA256", digest)
    monkeypatch.setattr(release, "CHECKPOINT_SHA256", digests)
    return SimpleNamespace(wheel=path, digest=digest, checkpoints=digests)
