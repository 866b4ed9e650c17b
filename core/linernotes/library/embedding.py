"""Making a copy of an audio file in which one field has changed, and proving that nothing else has."""

import hashlib
import os
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from linernotes.audio.embedded.fields import Fields, opened, separate, tag_values
from linernotes.audio.embedded.tags import MARKER, Entry, Source, Splice
from linernotes.base.errors import LinernotesError
from linernotes.base.guard import file_digest
from linernotes.library.patches import patched, reverse, spliced
from linernotes.library.records import Change, Original


def write_copy(change: Change, copy: Path) -> Original:
    """Copy the file with the change made and marked as ours. Returns what undoes it."""
    with opened(change.path) as (source, fields):
        entries = [
            [tag.kind, entry.key, b64encode(entry.raw).decode()]
            for tag in fields.layout.tags
            for entry in tag.select(change.field)
        ]
        marked = fields.written().get(change.field, [])

        def edit() -> None:
            fields.set(change.field, change.after)
            fields.mark(change.field, change.after)

        patch = reverse(source, _edited_copy(change, copy, source, fields, edit))
        with open(copy, "rb") as file:
            if _digest(patched(Source(file), patch)) != (before := file_digest(change.path)):
                raise LinernotesError("the change could not be undone")
    return Original(before, file_digest(copy), os.stat(change.path).st_mtime_ns, patch, entries, marked)


def restore_copy(change: Change, copy: Path) -> int | None:
    """Copy the file with a change taken back.

    If nothing else has changed since, the copy has the first bytes again, and their time is returned.
    """
    original = change.original
    with opened(change.path) as (source, fields):
        if original and file_digest(change.path) == original.written_digest:
            _write(copy, patched(source, original.patch))
            if file_digest(copy) != original.digest:
                raise LinernotesError("its undo record is damaged")
            return original.mtime_ns
        _edited_copy(change, copy, source, fields, lambda: _restore_field(change, fields))
    return None


def usual_place(fields: Fields, field: str) -> list[Entry]:
    """A field under its usual name in the main tag: all that a record with no `original` has changed."""
    return fields.layout.tags[0].named(*fields.layout.tags[0].keys[field][:1])


def _restore_field(change: Change, fields: Fields) -> None:
    tags, field = fields.layout.tags, change.field
    if not change.original:
        old = tags[0].make(tags[0].keys[field][0], change.after) if change.after else []
        tags[0].replace(usual_place(fields, field), old)
        return
    saved = [(kind, Entry(key, b64decode(raw))) for kind, key, raw in change.original.entries]
    for tag in tags:
        tag.replace(tag.select(field), [entry for kind, entry in saved if kind == tag.kind])
    # Another tagger may have saved the tag in another version, in which those bytes mean nothing.
    if {kind for kind, _ in saved} - {tag.kind for tag in tags} or fields.values(field) != change.after:
        fields.set(field, change.after)
    fields.mark(field, change.original.marked)


def _edited_copy(
    change: Change, copy: Path, source: Source, fields: Fields, edit: Callable[[], None]
) -> Sequence[Splice]:
    """Raises unless the copy reads back the new values, and has the same audio and other entries."""
    usual = change.undoes and not change.original
    kept = _others(fields, change.field, usual)
    edit()
    splices = fields.layout.splices()
    _write(copy, spliced(source, splices))
    with opened(copy) as (written, result):
        if usual:
            stored = tag_values(result.layout.tags[0], usual_place(result, change.field))
        else:
            stored = result.values(change.field)
        if stored != separate(change.after):
            raise LinernotesError(
                f"its format would read {'; '.join(change.after)} back as {'; '.join(stored)}"
            )
        sound = _digest(result.layout.audio()) == _digest(fields.layout.audio())
        if not (
            sound
            and _others(result, change.field, usual) == kept
            and _played(written, result) == _played(source, fields)
        ):
            raise LinernotesError("it is malformed, and a new tag would disturb its audio or other metadata")
    return splices


def _others(fields: Fields, field: str, usual: bool) -> list[tuple[str, list[Entry], bytes]]:
    """What each tag holds besides a field and the marker. A tag that holds nothing else is left out."""
    found = []
    for tag in fields.layout.tags:
        ours = tag.select(MARKER) + tag.select(field) + (usual_place(fields, field) if usual else [])
        others = [entry for entry in tag.entries if entry not in ours]
        found += [(tag.kind, others, tag.extra)] * bool(others or tag.extra.strip(b"\0"))
    return found


def _played(source: Source, fields: Fields) -> str:
    """The packets as FFmpeg finds them, which owes nothing to our own reading of the format."""
    from linernotes.audio.containers import packets

    return _digest(packets(source.file, fields.layout.end))


def _digest(blocks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block)
    return digest.hexdigest()


def _write(path: Path, blocks: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(blocks)
