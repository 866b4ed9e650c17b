"""Decoding any common format to mono float32, in bounded memory."""

import os
from collections.abc import Iterator
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
import soxr
import xxhash

from linernotes.audio.containers import demuxed, opened, songs
from linernotes.audio.silence import frame_power, is_silent, music_level
from linernotes.base import limits
from linernotes.base.arrays import Array
from linernotes.base.errors import AudioError

BLOCK_SECONDS = 30
MAX_BLOCKS = 12
MAX_RATE = 48_000
# Two channels that correlate below this over a whole file are one signal, wired in reverse. Of 400 real
# stereo clips, the lowest had -0.45.
REVERSED = -0.7
# Headers and codecs disagree about a length by less than this.
SLACK_SECONDS = 0.5


class Decoded(NamedTuple):
    """The fields of an `Audio`."""

    samples: Array
    sample_rate: int
    path: Path
    fingerprint: str
    file_seconds: float
    excerpts: int
    lost: float


def decode(path: str | os.PathLike[str]) -> Decoded:
    """A file's audio: all of it up to six minutes, and of a longer one 7 to 12 evenly spaced excerpts."""
    return _decode(Decoder(path))


def _decode(decoder: "Decoder") -> Decoded:
    kept: list[Array] = []
    digest, stride, sounding, length, rate, level = xxhash.xxh3_128(), 1, 0, 0, 0, 0.0
    for block, rate in decoder.blocks(BLOCK_SECONDS):
        digest.update(block.data)
        length += len(block)
        if (own := music_level(frame_power(block, rate // 4))) > level:
            # What passed for music so far may turn out to be the hiss before it.
            level, kept = own, [each for each in kept if own < 100 * level or not is_silent(each, rate, own)]
            stride, sounding = (stride, sounding) if kept else (1, 0)
        if is_silent(block, rate, level):
            continue
        # Containers misreport their length, so the excerpts are thinned out as the audio arrives.
        if sounding % stride == 0:
            kept.append(block)
            if len(kept) > MAX_BLOCKS:
                kept, stride = kept[::2], stride * 2
        sounding += 1
    if rewired := decoder.rewired():
        return _decode(rewired)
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
    return Decoded(
        samples, rate, Path(decoder.path), digest.hexdigest(), length / rate, excerpts, decoder.lost
    )


def blocks(path: str | os.PathLike[str], seconds: float = BLOCK_SECONDS) -> Iterator[tuple[Array, int, bool]]:
    """All of a file in consecutive pieces, each with its sample rate and whether it is silent."""
    survey = Decoder(path)
    levels = [music_level(frame_power(block, rate // 4)) for block, rate in survey.blocks(seconds)]
    for block, rate in (survey.rewired() or Decoder(path)).blocks(seconds):
        yield block, rate, is_silent(block, rate, max(levels))


class Decoder:
    """One pass over a file's first audio stream. Each channel is multiplied by its sign, and all are mixed.

    Afterwards, `lost` is the number of seconds that the file should hold and that could not be decoded.
    """

    def __init__(self, path: str | os.PathLike[str], signs: Array | None = None) -> None:
        self.path, self.signs, self.lost = path, signs, 0.0
        self._products: Any = 0

    def blocks(self, seconds: float) -> Iterator[tuple[Array, int]]:
        """Consecutive pieces of mono audio, each with its sample rate."""
        frames = self._frames()
        if (first := next(frames, None)) is None:
            return
        rate = first.sample_rate
        if not 1000 <= rate <= 6_144_000:
            raise AudioError(f"has an impossible sample rate of {rate} Hz")
        target = min(rate, MAX_RATE)
        downsample = soxr.ResampleStream(rate, target, 1) if rate > target else None
        size, held, given = round(seconds * target), 0, 0
        pieces: list[Array] = []
        for planes in chain(_planes(chain([first], frames), first), [None]):
            piece = np.zeros(0, np.float32) if planes is None else self._downmix(planes)
            pieces.append(downsample.resample_chunk(piece, last=planes is None) if downsample else piece)
            held += len(pieces[-1])
            while held >= size or (planes is None and held):
                joined = np.concatenate(pieces)
                _check_length((given := given + min(size, held)) / target)
                yield joined[:size], target
                pieces = [joined[size:]]
                held = len(pieces[0])

    def rewired(self) -> "Decoder | None":
        """After a pass that found a channel wired in reverse, which cancels the others: a better one."""
        if self.signs is not None or not np.ndim(self._products):
            return None
        power = self._products.diagonal()
        turned = self._products[power.argmax()] < REVERSED * np.sqrt(power * power.max())
        return Decoder(self.path, np.where(turned == turned[0], 1, -1)) if turned.any() else None

    def _downmix(self, planes: Array) -> Array:
        if not np.isfinite(planes.sum()):
            planes = np.nan_to_num(planes, nan=0, posinf=0, neginf=0)
        if len(planes) == 1:
            return planes[0]
        # A constant offset is no signal.
        means = planes.mean(axis=1, dtype=np.float64)
        self._products = self._products + planes @ planes.T - planes.shape[1] * np.outer(means, means)
        signs = np.ones(len(planes)) if self.signs is None else self.signs
        return (signs / len(planes)).astype(np.float32) @ planes

    def _frames(self) -> Iterator[av.AudioFrame]:
        with songs(self.path) as files:
            for number, file in enumerate(files):
                try:
                    with opened(file) as container:
                        yield from self._song(container, file)
                except (av.FFmpegError, AudioError):
                    # A recording of a stream may end in the middle of a song's header.
                    if not number:
                        raise

    def _song(self, container: Any, file: Any) -> Iterator[av.AudioFrame]:
        """The frames that can be decoded. Damaged packets and trailing junk are passed over."""
        stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise AudioError("its audio codec is not supported")
        stream.codec_context.thread_count = 1
        # A header may lie, so its claim is checked against the packets, which is far quicker than decoding.
        if (container.duration or 0) > limits.MAX_AUDIO_HOURS * 3600 * av.time_base:
            _count_packets(self.path)
        decoded, failed, resumed = 0.0, False, False
        for packet in demuxed(container, file, stream):
            try:
                frames = packet.decode()
            except av.FFmpegError:
                frames, failed = [], True
            for frame in frames:
                decoded, resumed = decoded + frame.samples / frame.sample_rate, failed
                yield frame
        # Without a header that gives its length, an MP3's is a guess from its size.
        guessed = container.format.name in ("mp3", "aac") and not stream.start_time
        stated = (
            stream.duration * stream.time_base
            if stream.duration
            else (container.duration or 0) / av.time_base
        )
        if (lost := float(stated) - decoded) > (0.02 if resumed else np.inf if guessed else SLACK_SECONDS):
            self.lost += lost


def _count_packets(path: str | os.PathLike[str]) -> None:
    with songs(path) as files, opened(file := next(files)) as container:
        stream = container.streams.audio[0]
        tick = float(stream.time_base)
        for ticks in accumulate(packet.duration or 0 for packet in demuxed(container, file, stream)):
            _check_length(ticks * tick)


def _check_length(seconds: float) -> None:
    if seconds > limits.MAX_AUDIO_HOURS * 3600:
        raise AudioError(f"longer than the limit of {limits.MAX_AUDIO_HOURS} hours")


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
