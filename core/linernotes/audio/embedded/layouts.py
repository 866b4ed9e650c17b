"""Finding all of a file's tags: those of its container, and those stuck on before and after it."""

from collections.abc import Callable

from linernotes.audio.embedded import ape, asf
from linernotes.audio.embedded.chunks import chunked, dsf
from linernotes.audio.embedded.id3 import Id3, Id3v1, is_id3, syncsafe
from linernotes.audio.embedded.mp4 import mp4
from linernotes.audio.embedded.ogg import ogg
from linernotes.audio.embedded.tags import Layout, Source, Tag
from linernotes.audio.embedded.vorbis import flac
from linernotes.base.errors import LinernotesError

Loose = Id3 | Id3v1 | ape.Ape
# Monkey's Audio, WavPack, Musepack 7 and 8, TAK and OptimFROG.
APE_FORMATS = (b"MAC ", b"wvpk", b"MP+", b"MPCK", b"tBaK", b"OFR ")


class NoTags(LinernotesError):
    """The file's format is not one whose tags we can edit."""


def layout(source: Source) -> Layout:
    front: list[Loose] = []
    start = 0
    while is_id3(source[start : start + 10]):
        front.append(tag := Id3(source, start))
        start = tag.end
    head = source[start : start + 16]
    container = _container(head)
    back, end = _trailing(source, max(start, _stated_end(source, start, container)))
    loose = [*front, *back]
    if container:
        inner = container(source, start, end)
    else:
        inner = Layout([], list, lambda: source.blocks((start, end)))
        loose = _main_first(source, loose, end, head)
    tags: list[Tag] = [*inner.tags, *loose]
    return Layout(
        tags,
        lambda: [*inner.splices(), *(s for tag in loose for s in tag.splices())],
        inner.audio,
        inner.merged,
        end,
    )


def _container(head: bytes) -> Callable[[Source, int, int], Layout] | None:
    if head[:4] in (b"RIFF", b"RF64", b"BW64", b"FORM") and head[8:12] in (b"WAVE", b"AIFF", b"AIFC"):
        return chunked
    if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip"):
        return mp4
    return {b"fLaC": flac, b"OggS": ogg, b"DSD ": dsf, asf.HEADER[:4]: asf.asf}.get(head[:4])


def _stated_end(source: Source, start: int, container: object) -> int:
    """How far a container reaches that fits in its file. Up to there, nothing is a tag stuck on its end."""
    if container is mp4:
        return source.size
    size = source.number(start + 4, 4, "big" if source[start : start + 4] == b"FORM" else "little")
    return start + 8 + size if container is chunked and start + 8 + size <= source.size else start


def _trailing(source: Source, start: int) -> tuple[list[Loose], int]:
    """The tags at the file's end, ID3v1 last as it says the least, and the place where they begin."""
    found: list[Loose] = []
    old: list[Loose] = []
    end = source.size
    while end > start:
        last = source[max(end - 32, start) : end]
        if last.startswith(ape.MAGIC) and len(last) == 32:
            found.append(tag := ape.Ape(source, end))
            end = tag.start
        elif last[-10:-7] == b"3DI" and is_id3(source[(at := end - 20 - syncsafe(last[-4:])) : at + 10]):
            found.append(Id3(source, at))
            end = at
        elif last.endswith(b"LYRICS200") and last[-15:-9].isdigit():
            end -= 15 + int(last[-15:-9])
        elif end - 128 >= start and source[end - 128 : end - 125] == b"TAG":
            old.append(Id3v1(source, end - 128))
            end -= 128 + 227 * (source[end - 355 : end - 351] == b"TAG+")
        else:
            break
    return found + old, max(end, start)


def _main_first(source: Source, tags: list[Loose], end: int, head: bytes) -> list[Loose]:
    """For a bare stream of audio: its tags, led by the kind that its players read, which may be new."""
    if head.startswith(APE_FORMATS) or (
        head.startswith(b"TTA1") and not any(isinstance(t, Id3) for t in tags)
    ):
        main: Loose = next((t for t in tags if isinstance(t, ape.Ape)), None) or ape.Ape(
            source, end, new=True
        )
    elif tags and isinstance(tags[0], Id3) and not tags[0].start:
        main = tags[0]
    elif _is_mpeg(source, head):
        main = Id3(source, 0, new=True)
        if old := next((tag for tag in tags if isinstance(tag, Id3v1)), None):
            old.carry_into(main)
    else:
        raise NoTags("its format holds no tags that can be written")
    return [main, *(tag for tag in tags if tag is not main)]


def _is_mpeg(source: Source, head: bytes) -> bool:
    """MP3 or AAC. A stream that was ripped or cut may start anywhere, so FFmpeg is asked about the rest."""
    if head[:1] == b"\xff" and head[1:2] >= b"\xe0":
        return True
    from linernotes.audio.containers import format_name

    return format_name(source.file) in ("mp3", "aac")
