"""Decoding any common format to mono float32, in bounded memory and from local files only."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import av
import numpy as np
import soxr
import xxhash

from linernotes import limits
from linernotes.audio.signal import SILENCE, Audio
from linernotes.errors import AudioError, describe
from linernotes.interfaces.rows import Array

BLOCK_SECONDS = 30
MAX_BLOCKS = 12
MAX_RATE = 48_000
# No playlist, script or device demuxer is on this list, and no protocol is allowed at all.
OPEN_OPTIONS = {
    "protocol_whitelist": "none",
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,iff,matroska,mov,mp3,"
    "mpc,mpc8,mpeg,mpegts,ogg,rm,shn,tak,tta,voc,w64,wav,wv",
}


def decode(path: str | os.PathLike[str]) -> Audio:
    """A file's audio: all of it up to six minutes, and of a longer one 7 to 12 evenly spaced excerpts."""
    kept: list[Array] = []
    digest, stride, sounding, length, rate = xxhash.xxh3_128(), 1, 0, 0, 0
    for piece in blocks(path):
        block, rate = piece
        digest.update(block.data)
        length += len(block)
        if max(block.max(), -block.min()) <= SILENCE:
            continue
        # Containers misreport their length, so the excerpts are thinned out as the audio arrives.
        if sounding % stride == 0:
            kept.append(block)
            if len(kept) > MAX_BLOCKS:
                kept, stride = kept[::2], stride * 2
        sounding += 1
    if not length:
        raise AudioError("holds no audio that can be decoded")
    # A resampled or re-encoded second may come out a few samples short.
    if length < 0.99 * limits.MIN_AUDIO_SECONDS * rate:
        raise AudioError(f"too short: {length / rate:.2f} s, and at least 1 s is needed")
    if not kept:
        raise AudioError("silent from start to end")
    digest.update(str(rate).encode())
    samples = np.concatenate(kept) if len(kept) > 1 else kept[0]
    excerpts = len(kept) if stride > 1 else 0
    return Audio(samples, rate, Path(path), digest.hexdigest(), length / rate, excerpts)


def blocks(path: str | os.PathLike[str], seconds: float = BLOCK_SECONDS) -> Iterator[tuple[Array, int]]:
    """Consecutive pieces of a file's first audio stream, mixed to mono, each with its sample rate."""
    with _opened(path) as container:
        # A header may lie, so its claim is checked against the packets, which is far quicker than decoding.
        if (container.duration or 0) > limits.MAX_AUDIO_HOURS * 3600 * av.time_base:
            _count_packets(path)
        for count, block in enumerate(_mono_blocks(_frames(container), seconds)):
            _check_length(count * seconds + len(block[0]) / block[1])
            yield block


def _count_packets(path: str | os.PathLike[str]) -> None:
    with _opened(path) as container, suppress(av.InvalidDataError, av.EOFError):
        stream = container.streams.audio[0]
        tick = float(stream.time_base)
        for ticks in accumulate(packet.duration or 0 for packet in container.demux(stream)):
            _check_length(ticks * tick)


def _check_length(seconds: float) -> None:
    if seconds > limits.MAX_AUDIO_HOURS * 3600:
        raise AudioError(f"longer than the limit of {limits.MAX_AUDIO_HOURS} hours")


def packets(path: str | os.PathLike[str]) -> Iterator[bytes]:
    """The packets of all a file's streams, as they are stored."""
    with _opened(path) as container, suppress(av.InvalidDataError, av.EOFError):
        yield from map(bytes, container.demux())


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[Any]:
    try:
        check_regular(path)
        with (
            open(path, "rb") as file,
            av.open(file, "r", container_options=OPEN_OPTIONS) as container,
        ):
            if not container.streams.audio:
                raise AudioError("has no audio stream")
            yield container
    except av.FFmpegError as error:
        raise AudioError(f"not audio in a known format, or damaged ({error.strerror})") from error
    except OSError as error:
        raise AudioError(describe(error)) from error


def check_regular(path: str | os.PathLike[str]) -> None:
    """Reading a pipe or a device could last for ever."""
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise AudioError("not a regular file")
    if not status.st_size:
        raise AudioError("the file is empty")


def _frames(container: Any) -> Iterator[av.AudioFrame]:
    """The frames that can be decoded. Damaged packets and trailing junk are skipped."""
    stream = container.streams.audio[0]
    if stream.codec_context is None:
        raise AudioError("its audio codec is not supported")
    stream.codec_context.thread_count = 1
    try:
        for packet in container.demux(stream):
            try:
                yield from packet.decode()
            except av.FFmpegError:
                continue
    except (av.InvalidDataError, av.EOFError):
        return


def _mono_blocks(frames: Iterator[av.AudioFrame], seconds: float) -> Iterator[tuple[Array, int]]:
    first = next(frames, None)
    if first is None:
        return
    rate = first.sample_rate
    if not 1000 <= rate <= 6_144_000:
        raise AudioError(f"has an impossible sample rate of {rate} Hz")
    target = min(rate, MAX_RATE)
    downsample = soxr.ResampleStream(rate, target, 1) if rate > target else None
    size = round(seconds * target)
    pieces: list[Array] = []
    held = 0
    for planes in chain(_planes(chain([first], frames), first), [None]):
        piece = np.zeros(0, np.float32) if planes is None else _downmix(planes)
        pieces.append(downsample.resample_chunk(piece, last=planes is None) if downsample else piece)
        held += len(pieces[-1])
        while held >= size or (planes is None and held):
            joined = np.concatenate(pieces)
            yield joined[:size], target
            pieces = [joined[size:]]
            held = len(pieces[0])


def _planes(frames: Iterator[av.AudioFrame], first: av.AudioFrame) -> Iterator[Array]:
    """Arrays of channels by samples, a few seconds long, at the first frame's rate."""
    # Packed samples, because PyAV cannot expose more than seven planes.
    size = min(5 * first.sample_rate, 2**22 // first.layout.nb_channels)
    fifo, shape, resampler = av.AudioFifo(), None, av.AudioResampler()

    def read(samples: int) -> Array:
        frame = fifo.read(samples)
        assert frame is not None
        data = frame.to_ndarray()
        return data if frame.format.is_planar else data.reshape(-1, frame.layout.nb_channels).T

    layout = first.layout
    kind = "fltp" if first.format.is_planar and layout.nb_channels < 8 else "flt"
    for frame in frames:
        # Joined files change rate or channels in mid-stream.
        if shape != (found := (frame.format.name, frame.layout.nb_channels, frame.sample_rate)):
            shape, resampler = found, av.AudioResampler(kind, layout, first.sample_rate)
        frame.pts = None
        for converted in resampler.resample(frame):
            converted.pts = None
            converted.time_base = first.time_base
            fifo.write(converted)
        while fifo.samples >= size:
            yield read(size)
    if fifo.samples:
        yield read(fifo.samples)


def _downmix(planes: Array) -> Array:
    if not np.isfinite(planes.sum()):
        planes = np.nan_to_num(planes, nan=0, posinf=0, neginf=0)
    if len(planes) == 1:
        return planes[0]
    # A channel wired in reverse would cancel the others, so it is turned back.
    products = planes @ planes.T
    signs = np.where(products[products.diagonal().argmax()] < 0, -1, 1)
    return (signs * signs[0] / len(planes)).astype(np.float32) @ planes
