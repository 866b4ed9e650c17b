"""The chunks of WAV and AIFF files, which hold metadata that tag libraries do not read."""

import os
from collections.abc import Iterator
from typing import BinaryIO, Literal

ORDERS: dict[bytes, Literal["little", "big"]] = {b"RIFF": "little", b"RF64": "little", b"FORM": "big"}


def chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each chunk's name and stated size, with the file placed at its content. Other formats have none."""
    file.seek(0)
    if order := ORDERS.get(file.read(12)[:4]):
        yield from _walk(file, order, os.fstat(file.fileno()).st_size)


def info_list(path: str) -> dict[bytes, str]:
    """A WAV file's INFO entries, such as b"IGNR" for the genre."""
    with open(path, "rb") as file:
        for name, size in chunks(file):
            if name == b"LIST" and file.read(4) == b"INFO":
                return {
                    key: file.read(min(length, 4096)).partition(b"\0")[0].decode(errors="replace")
                    for key, length in _walk(file, "little", file.tell() + size - 4)
                }
    return {}


def _walk(file: BinaryIO, order: Literal["little", "big"], end: int) -> Iterator[tuple[bytes, int]]:
    while file.tell() < end and len(header := file.read(8)) == 8 and any(header):
        start, size = file.tell(), int.from_bytes(header[4:], order)
        yield header[:4], size
        file.seek(start + size + size % 2)
