"""Reading a TensorFlow checkpoint without TensorFlow.

Its index is a LevelDB table from each tensor's name to a protocol buffer, which gives the tensor's type, its
shape and its place in the data file.
"""

import math
from collections.abc import Iterator

import numpy as np

import linernotes as ln

# From LevelDB's table format: the footer's length and its last eight bytes.
FOOTER, MAGIC = 48, bytes.fromhex("57fb808b247547db")
# From TensorFlow's tensor_bundle.proto, tensor_shape.proto and types.proto.
TYPE, SHAPE, OFFSET, DIMENSION, LENGTH, FLOAT32 = 1, 2, 4, 2, 1, 1
# A protocol buffer's wire types.
VARINT, DELIMITED, FIXED_BYTES = 0, 2, {1: 8, 5: 4}


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self.data, self.place = data, 0

    def __bool__(self) -> bool:
        return self.place < len(self.data)

    def take(self, count: int) -> bytes:
        start, self.place = self.place, self.place + count
        if self.place > len(self.data):
            raise ValueError("its index is cut short")
        return self.data[start : self.place]

    def varint(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            (byte,) = self.take(1)
            value |= (byte & 127) << shift
            if byte < 128:
                return value
        raise ValueError("its index has a number without an end")


def read_checkpoint(index: bytes, data: bytes) -> dict[str, ln.Array]:
    """The float32 tensors by name, as read-only views of `data`. Raises `ValueError` for a damaged one."""
    if len(index) < FOOTER or not index.endswith(MAGIC):
        raise ValueError("its index is not a TensorFlow checkpoint's")
    footer = _Cursor(index[-FOOTER:])
    footer.varint(), footer.varint()  # The place of a block of filters, which checkpoints leave empty.
    tensors = {}
    for _, handle in _block(index, footer):
        for name, entry in _block(index, _Cursor(handle)):
            numbers, messages = _fields(entry)
            # The entry without a name is a header.
            if name and numbers.get(TYPE) == FLOAT32:
                dimensions = _fields(b"".join(messages.get(SHAPE, [])))[1].get(DIMENSION, [])
                shape = [_fields(dimension)[0].get(LENGTH, 0) for dimension in dimensions]
                count, offset = math.prod(shape), numbers.get(OFFSET, 0)
                if offset + 4 * count > len(data):
                    raise ValueError("its data file is cut short")
                tensors[name.decode()] = np.frombuffer(data, "<f4", count, offset).reshape(shape)
    return tensors


def _block(table: bytes, handle: _Cursor) -> Iterator[tuple[bytes, bytes]]:
    """The keys and values of the block that `handle` points to. A key starts with part of the one before."""
    start, size = handle.varint(), handle.varint()
    if table[start + size : start + size + 1] != b"\0":
        raise ValueError("its index is compressed or cut short")
    block = table[start : start + size]
    restarts = int.from_bytes(block[-4:], "little")
    cursor, key = _Cursor(block[: -4 * (restarts + 1)]), b""
    while cursor:
        shared, own, length = cursor.varint(), cursor.varint(), cursor.varint()
        key = key[:shared] + cursor.take(own)
        yield key, cursor.take(length)


def _fields(message: bytes) -> tuple[dict[int, int], dict[int, list[bytes]]]:
    """A protocol buffer's whole numbers and inner messages, by field number."""
    numbers: dict[int, int] = {}
    messages: dict[int, list[bytes]] = {}
    cursor = _Cursor(message)
    while cursor:
        field, wire = divmod(cursor.varint(), 8)
        if wire == VARINT:
            numbers[field] = cursor.varint()
        elif wire == DELIMITED:
            messages.setdefault(field, []).append(cursor.take(cursor.varint()))
        elif wire in FIXED_BYTES:
            cursor.take(FIXED_BYTES[wire])
        else:
            raise ValueError("its index has an unknown kind of field")
    return numbers, messages
