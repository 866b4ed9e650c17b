"""Small audio files in each format."""

from functools import cache

import av
import numpy as np
import soxr

from linernotes.audio import synthetic

# A name that ends in a suffix, and its container and codec.
FORMATS = {
    "u8.wav": ("wav", "pcm_u8"),
    "s16.wav": ("wav", "pcm_s16le"),
    "s24.wav": ("wav", "pcm_s24le"),
    "s32.wav": ("wav", "pcm_s32le"),
    "float.wav": ("wav", "pcm_f32le"),
    "a.aiff": ("aiff", "pcm_s16be"),
    "a.au": ("au", "pcm_s16be"),
    "a.flac": ("flac", "flac"),
    "alac.m4a": ("ipod", "alac"),
    "a.mp3": ("mp3", "libmp3lame"),
    "a.ogg": ("ogg", "vorbis"),
    "a.opus": ("opus", "libopus"),
    "a.m4a": ("ipod", "aac"),
}
LOSSY = ("u8.wav", "a.mp3", "a.ogg", "a.opus", "a.m4a")
LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}


@cache
def music(style=0, track=0, seconds=3.0, rate=48000):
    """Synthetic music in steps of 16 bits, which every lossless format holds exactly."""
    samples = synthetic.render(synthetic.STYLES[style], 50, track, seconds)
    return (np.round(soxr.resample(samples, synthetic.RATE, rate) * 32767) / 32768).astype(np.float32)


def write_audio(path, kind=None, samples=None, *, rate=48000, tags=None, second=None, video=False):
    """`samples` are mono or channels by samples. `second` is another stream of them."""
    container, codec = FORMATS[kind or path.name] if not isinstance(kind, tuple) else kind
    first = np.atleast_2d(music(rate=rate) if samples is None else samples)
    if codec == "vorbis" and len(first) == 1:
        first = np.repeat(first, 2, axis=0)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w+b") as file, av.open(file, "w", format=container) as output:
        output.metadata.update(tags or {})
        screen = output.add_stream("mpeg4", rate=5, width=32, height=32) if video else None
        sounds = [first] if second is None else [first, np.atleast_2d(second)]
        streams = [
            output.add_stream(codec, rate=rate, layout=LAYOUTS[len(planes)], options={"strict": "-2"})
            for planes in sounds
        ]
        if screen:
            output.mux(screen.encode(av.VideoFrame(32, 32, "yuv420p")) + screen.encode(None))
        for stream, planes in zip(streams, sounds):
            packed = np.ascontiguousarray(planes.T, np.float32).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(packed, "flt", LAYOUTS[len(planes)])
            frame.sample_rate, frame.pts = rate, 0
            output.mux(stream.encode(frame) + stream.encode(None))
    return path


def add_chunk(path, name, content):
    """Put a chunk in front of the others in a WAV or AIFF file."""
    data = path.read_bytes()
    order = "little" if data.startswith(b"RIFF") else "big"
    body = data[8:12] + name + len(content).to_bytes(4, order) + content + bytes(len(content) % 2) + data[12:]
    path.write_bytes(data[:4] + len(body).to_bytes(4, order) + body)


def likeness(first, second):
    """The correlation of two signals at their best alignment."""
    size = 2 * max(len(first), len(second))
    products = np.fft.irfft(np.fft.rfft(first, size) * np.fft.rfft(second, size).conj())
    return np.abs(products).max() / (np.linalg.norm(first) * np.linalg.norm(second))
