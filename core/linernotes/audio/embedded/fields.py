"""A field's values, wherever in a file they are kept, and which of them linernotes wrote."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby

import xxhash

from linernotes.audio.embedded import vorbis
from linernotes.audio.embedded.layouts import NoTags, layout
from linernotes.audio.embedded.tags import MARKER, Entry, Layout, Source, Tag
from linernotes.base.errors import unknown

FIELDS = tuple(field for field in vorbis.KEYS if field != MARKER)


def field_name(name: str) -> str:
    """Our name for an embedded tag, from the singular or the plural."""
    key = name.strip().casefold().replace(" ", "").removesuffix("s")
    if key not in FIELDS:
        raise unknown("column or embedded tag", name, FIELDS)
    return key


def separate(texts: Iterable[str]) -> list[str]:
    """Each value once, whether the texts hold one each or several between semicolons."""
    parts = (part.strip() for each in texts for part in each.replace("\0", ";").split(";"))
    return list(dict.fromkeys(filter(None, parts)))


def tag_values(tag: Tag, entries: Iterable[Entry]) -> list[str]:
    return separate(value for entry in entries for value in tag.values(entry))


class Fields:
    """The fields of one file. Changes stay in its layout until its splices are applied."""

    def __init__(self, found: Layout) -> None:
        self.layout = found

    def copies(self, field: str, *, derived: bool = True) -> list[list[str]]:
        """The field's values in each place that has some, first where most players look."""
        found = [
            values
            for tag in self.layout.tags
            if derived or not tag.derived
            for _, entries in groupby(tag.select(field), lambda entry: entry.key.upper())
            if (values := tag_values(tag, entries))
        ]
        return [separate(v for values in found for v in values)] if self.layout.merged and found else found

    def values(self, field: str) -> list[str]:
        return next(iter(self.copies(field)), [])

    def written(self) -> dict[str, list[str]]:
        """The marker: for each field, the values that linernotes left there."""
        for tag in self.layout.tags:
            for entry in tag.select(MARKER):
                with suppress(ValueError, IndexError, TypeError, AttributeError, RecursionError):
                    return {field: separate(own) for field, own in json.loads(tag.values(entry)[0]).items()}
        return {}

    def personal(self, field: str) -> list[str]:
        """The field's values if a person gave them. Once a person has changed ours, all are theirs."""
        ours = set(self.written().get(field, ()))
        copies = (self.copies(field, derived=False) if ours else []) or self.copies(field)
        return next((values for values in copies if set(values) != ours), [])

    def holds(self, field: str, values: Sequence[str]) -> bool:
        """Whether the field has just these values, in every place that can hold them."""
        copies = self.copies(field, derived=False) or self.copies(field) or [[]]
        return all(set(own) == set(values) for own in copies)

    def set(self, field: str, values: Sequence[str]) -> None:
        """Store the values in the main tag, and in every other place that holds the field."""
        for tag in self.layout.tags:
            homes = tag.homes(field) if tag is self.layout.tags[0] else []
            old = [
                e for e in tag.select(field) if tag_values(tag, [e]) or e.key.upper() in map(str.upper, homes)
            ]
            keys = {key.upper(): key for key in [*homes, *(entry.key for entry in reversed(old))]}
            # FFmpeg and beets show only the first of several values, so they are joined into one.
            given = ["; ".join(values)]
            tag.replace(old, [entry for key in keys.values() if values for entry in tag.make(key, given)])

    def mark(self, field: str, values: Sequence[str]) -> None:
        """Note in the marker that these values are ours; with none, that the field is not."""
        written = {name: own for name, own in (self.written() | {field: list(values)}).items() if own}
        self.set(MARKER, [json.dumps(written)] if written else [])


@contextmanager
def opened(path: str | os.PathLike[str], *, skim: bool = False) -> Iterator[tuple[Source, Fields]]:
    with open(path, "rb") as file:
        source = Source(file, skim=skim)
        yield source, Fields(layout(source))


def read_fields(path: str, *, guesses: bool = True) -> dict[str, list[str]]:
    """The values of each field that a file has; none for a file whose tags cannot be read.

    Without `guesses`, a field that still holds what linernotes wrote is left out.
    """
    found: dict[str, list[str]] = {}
    # Whether the file holds audio, and what is wrong with it, is for the decoder to say.
    with suppress(Exception):
        try:
            if os.path.isfile(path):
                with opened(path, skim=True) as (_, fields):
                    found = {name: (fields.values if guesses else fields.personal)(name) for name in FIELDS}
        except NoTags:
            from linernotes.audio.containers import metadata

            known = {key.upper(): value for key, value in metadata(path).items()}
            found = {name: separate(known.get(key, "") for key in vorbis.KEYS[name]) for name in FIELDS}
    return {name: values for name, values in found.items() if values}


def was_written(path: str, field: str) -> bool:
    """Whether linernotes has written this field, whatever a person did to it since."""
    with suppress(Exception):
        if os.path.isfile(path):
            with opened(path, skim=True) as (_, fields):
                return field in fields.written()
    return False


def audio_digest(path: str) -> str:
    """A digest of a file's coded audio, which no edit of its tags changes; else of all its bytes."""
    with open(path, "rb") as file:
        source, digest = Source(file, skim=True), xxhash.xxh3_128()
        try:
            blocks = layout(source).audio()
        except Exception:
            blocks = source.blocks((0, source.size))
        for block in blocks:
            digest.update(block)
    return digest.hexdigest()
