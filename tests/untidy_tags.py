"""Audio files with tags as careless programs leave them, built byte by byte.

Each builder takes a random generator and a path, and returns the pieces of its tags that a new genre must
leave as they are. Some files get the genre "Old", in one place or in several.
"""

import io
import struct
import zlib
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from mutagen import asf, ogg

from audio_files import music, write_audio


@cache
def plain(kind, **options):
    """The bytes of a file of 1.2 s."""
    with TemporaryDirectory() as folder:
        path = write_audio(Path(folder, "a"), kind, music(seconds=1.2))
        if not options:
            return path.read_bytes()
        with (
            av.open(str(path)) as source,
            av.open(f"{folder}/b", "w", format=kind[0], options=options) as copy,
        ):
            copy.metadata.update(title="Song")
            stream = copy.add_stream_from_template(source.streams.audio[0])
            for packet in (each for each in source.demux() if each.dts is not None):
                packet.stream = stream
                copy.mux(packet)
        return Path(folder, "b").read_bytes()


def some(random, pieces):
    return [piece for piece in random.sample(pieces, len(pieces)) if random.random() < 0.6]


def seven_bits(number):
    return bytes(number >> shift & 127 for shift in (21, 14, 7, 0))


def frame(name, content, version=3, *, flags=b"\0\0", plain_size=False):
    if version == 2:
        return name[:3] + len(content).to_bytes(3) + content
    size = seven_bits(len(content)) if version == 4 and not plain_size else len(content).to_bytes(4)
    return name + size + flags + content


def id3(frames, version=3, flags=0, padding=b""):
    body = b"".join(frames) + padding
    return b"ID3" + bytes([version, 0, flags]) + seven_bits(len(body)) + body


def id3v1(genre=255, title=b"Song"):
    return b"TAG" + title.ljust(124, b"\0") + bytes([genre])


def ape(items, header=True):
    body = b"".join(items)
    flags = 2**31 * header
    ends = [
        b"APETAGEX" + struct.pack("<4I8x", 2000, len(body) + 32, len(items), f)
        for f in (flags | 2**29, flags)
    ]
    return ends[0] * header + body + ends[1]


def ape_item(key, value, binary=False):
    return struct.pack("<II", len(value), 2 * binary) + key + b"\0" + value


def untidy_id3(random):
    version = random.choice([2, 3, 4])
    sizes = {"plain_size": random.random() < 0.3}
    kept = [
        frame(name, content, version, **sizes)
        for name, content in some(
            random,
            [
                (b"USLT", b"\0eng\0first verse"),
                (b"USLT", b"\0eng\0its translation"),
                (b"WXXX", b"\0\0shop page"),
                (b"COMM", b"\0\xff\xfe\0\0my own note"),
                (b"TIT2", b"\3Caf\xe9 song"),
                (b"TDRC", b"\0sometime in spring"),
                (b"TBPM", b"\x09?"),
                (b"TPE3", b""),
                (b"XYZ9", random.randbytes(300)),
                (b"PRIV", b"owner\0" + random.randbytes(40_000)),
            ],
        )
    ]
    genre = b"TCO" if version == 2 else b"TCON"
    old = some(random, [frame(genre, b"\0Old", version), frame(b"TXXX", b"\0Genre\0Old", version)])
    if version == 3 and random.random() < 0.2:
        old = [frame(genre, (4).to_bytes(4) + zlib.compress(b"\0Old"), flags=b"\0\x80")]
    frames, flags = random.sample(kept + old, len(kept + old)), 0
    if version < 4 and random.random() < 0.3:
        frames, kept = ([piece.replace(b"\xff", b"\xff\0") for piece in each] for each in (frames, kept))
        flags = 0x80
    elif version == 3 and random.random() < 0.3:
        extension = struct.pack(">IHII", 10, 0x8000, 0, zlib.crc32(b"".join(frames)))
        return id3([extension, *frames], 3, 0x40), kept
    padding = random.choice([b"", bytes(3), bytes(500), bytes(20) + b"left over"])
    return id3(frames, version, flags, padding), [*kept, padding]


def untidy_ape(random):
    kept = some(
        random, [ape_item(b"Title", b"Caf\xe9"), ape_item(b"Cover Art (Front)", random.randbytes(900), True)]
    )
    return ape(kept + some(random, [ape_item(b"GENRE", b"Old\0Older")]), random.random() < 0.7), kept


def mp3(random, path):
    audio, (head, kept), (tail, more) = plain("a.mp3"), untidy_id3(random), untidy_ape(random)
    audio = audio[audio.index(b"\xff\xfb") :]
    ends = [tail, b"LYRICSBEGININD00003110000022LYRICS200", id3v1(random.choice([255, 17, 0]))]
    ends = [each for each in ends if random.random() < 0.5]
    head, kept = (head, kept) if random.random() < 0.8 else (b"", [])
    path.write_bytes(head + bytes(random.choice([0, 0, 77])) + audio + b"".join(ends))
    return [audio, *kept, *(more if tail in ends else [])]


def wavpack(random, path):
    audio, (tail, kept) = plain(("wv", "wavpack")), untidy_ape(random)
    audio = audio.partition(b"APETAGEX")[0]
    tail, kept = (tail, kept) if random.random() < 0.7 else (b"", [])
    path.write_bytes(audio + tail)
    return [audio, *kept]


def comments(random, most):
    """Vorbis comments, and the ones to keep."""
    picture = b"METADATA_BLOCK_PICTURE=" + b"A" * random.choice([10, 250, most])
    texts = some(
        random, [b"TITLE=Caf\xe9", b"no equals sign", b"artist=One", b"artist=One", b"=empty", picture]
    )
    every = texts + some(random, [b"genre=Old", b"GENRE=Older"])
    random.shuffle(every)
    body = b"".join(struct.pack("<I", len(text)) + text for text in every)
    return struct.pack("<I", 3) + b"me\xff" + struct.pack("<I", len(every)) + body, texts


def flac(random, path):
    data, (block, kept) = plain("a.flac"), comments(random, 9000)
    blocks = some(random, [(4, block), (1, bytes(100)), (2, b"mine" + random.randbytes(30))])
    blocks = [(0, data[8:42]), *blocks]
    header = b"".join(
        bytes([kind | 128 * (k == len(blocks) - 1)]) + len(body).to_bytes(3) + body
        for k, (kind, body) in enumerate(blocks)
    )
    audio = data[data.index(b"\xff\xf8", 42) :]
    front = id3([frame(b"TCON", b"\0Old")]) * (random.random() < 0.2)
    path.write_bytes(front + b"fLaC" + header + audio)
    return [audio, *(body for kind, body in blocks if kind != 4), *(kept if (4, block) in blocks else [])]


def _ogg(kind, magic, end):
    def build(random, path):
        file = io.BytesIO(data := plain(kind))
        pages = []
        while file.tell() < len(data):
            pages.append(ogg.OggPage(file))
        block, _ = comments(random, 0)
        brim = 255 * (255 - sum(len(each) // 255 + 1 for each in pages[1].packets[1:])) - 12
        # One size fills a page to the brim, so that a new comment needs a new page.
        size = random.choice([0, 3000, brim, 140_000])
        block += (end + bytes(max(size - len(block), 0))) * bool(end)
        packet = magic(block) + block
        made = ogg.OggPage.from_packets([packet, *pages[1].packets[1:]], 1, 4096, 0)
        if size == brim and end:
            pages[1].packets[0], made = packet[: brim + 11], pages[1:2]
        for number, page in enumerate(pages := [pages[0], *made, *pages[2:]]):
            page.serial, page.sequence = pages[0].serial, number
        path.write_bytes(b"".join(page.write() for page in pages))
        return [b"".join(pages[-1].packets)]

    return build


def chunk(name, content, order="little", pad=True):
    return name + len(content).to_bytes(4, order) + content + bytes(len(content) % 2 * pad)


def _chunked(kind, order):
    def build(random, path):
        data, (tag, kept) = plain(kind), untidy_id3(random)
        own = some(random, [chunk(b"bext", random.randbytes(603), order), chunk(b"iXML", b"<odd/> ", order)])
        extra = some(random, [chunk(random.choice([b"id3 ", b"ID3 "]), tag, order)])
        kept = [*own, *kept * bool(extra)]
        if order == "little" and random.random() < 0.6:
            kept.append(title := chunk(b"INAM", b"Caf\xe9\0"))
            extra.append(
                chunk(b"LIST", b"INFO" + b"".join([title, *some(random, [chunk(b"IGNR", b"Old\0")])]))
            )
        body = data[8:] + b"".join(random.sample(own + extra, len(own + extra)))
        cut = random.random() < 0.15 and not (own or extra)
        path.write_bytes(data[:4] + len(body).to_bytes(4, order) + (body[:-5000] if cut else body))
        return [data[-50_000:-5000], *kept]

    return build


def rf64(random, path):
    path.write_bytes(data := plain(("wav", "pcm_s16le"), rf64="always"))
    return [data[-50_000:]]


def atom(name, *content):
    return (8 + sum(map(len, content))).to_bytes(4) + name + b"".join(content)


def item(name, value, kind=1):
    return atom(name, atom(b"data", kind.to_bytes(4), bytes(4), value))


def mp4(random, path):
    flags = random.choice(["", "faststart", "frag_keyframe+empty_moov", "faststart+use_metadata_tags"])
    data = plain(("mp4", "aac"), movflags=flags or "-faststart")
    if flags:
        path.write_bytes(data)
        return [b"Song"]
    kept = some(
        random,
        [
            item(b"\xa9nam", b"Caf\xe9"),
            item(b"trkn", b"\1", 0),
            atom(b"odd "),
            item(b"covr", bytes(20_000), 13),
        ],
    )
    items = kept + some(random, [item(b"\xa9gen", b"Old"), item(b"gnre", b"\0\x12", 0)])
    listed = atom(b"meta", bytes(4), atom(b"hdlr", bytes(8), b"mdirappl", bytes(9)), atom(b"ilst", *items))
    udta, kept = random.choice([(b"", []), (atom(b"udta", bytes(4)), []), (atom(b"udta", listed), kept)])
    start = data.rindex(b"moov") - 4
    path.write_bytes(data[:start] + atom(b"moov", data[start + 8 : data.rindex(b"udta") - 4], udta))
    return [data[:start], *kept]


def wma(random, path):
    with av.open(str(path), "w", format="asf") as output:
        stream = output.add_stream("wmav2", rate=48000, layout="mono", bit_rate=64000)
        sound = av.AudioFrame.from_ndarray(np.array(music(seconds=1.2)[None]), "flt", "mono")
        sound.sample_rate, sound.pts = 48000, 0
        output.mux(stream.encode(sound) + stream.encode(None))
    file = asf.ASF(path)
    file.update(
        {"Title": "Song", "WM/Year": ["1999", "2001"], **dict(some(random, [("WM/Genre", ["Old", "Older"])]))}
    )
    file.save()
    return [path.read_bytes()[-5000:], "2001".encode("utf-16-le")]


def dsf(random, path):
    samples, (tag, kept) = random.randbytes(4096 * 104), untidy_id3(random)
    tag, kept = (tag, kept) if random.random() < 0.6 else (b"", [])
    body = b"fmt " + struct.pack("<Q6IQII", 52, 1, 0, 1, 1, 2_822_400, 1, 8 * len(samples), 4096, 0)
    body += b"data" + struct.pack("<Q", 12 + len(samples)) + samples
    path.write_bytes(
        b"DSD " + struct.pack("<3Q", 28, 28 + len(body + tag), (28 + len(body)) * bool(tag)) + body + tag
    )
    return [samples, *kept]


BUILDERS = {
    "a.mp3": mp3,
    "a.flac": flac,
    "a.ogg": _ogg("a.ogg", lambda _: b"\3vorbis", b"\1"),
    "a.opus": _ogg("a.opus", lambda _: b"OpusTags", b"\1 binary"),
    "a.oga": _ogg(("ogg", "flac"), lambda block: b"\x84" + len(block).to_bytes(3), b""),
    "a.wav": _chunked("s16.wav", "little"),
    "rf64.wav": rf64,
    "a.aiff": _chunked("a.aiff", "big"),
    "a.m4a": mp4,
    "a.wv": wavpack,
    "a.wma": wma,
    "a.dsf": dsf,
}
