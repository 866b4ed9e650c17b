"""Writing tags into a library, and undoing that: first a plan that can be shown, then its changes."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import attrs

from linernotes.atomic import replacing
from linernotes.errors import LinernotesError, describe
from linernotes.library import records
from linernotes.library.embedding import copy_with, current
from linernotes.library.records import Change
from linernotes.library.settings import MIN_SCORE, check_settings
from linernotes.tagging.tagged import Tagged
from linernotes.workers.runtime import Runtime


@attrs.frozen
class Written:
    """The changes that were made, the causes for the files that failed, and the record that undoes it."""

    changes: Sequence[Change]
    failures: Mapping[str, str]
    record: Path | None


@attrs.frozen
class TagPlan:
    """What would change. `skipped` and `failures` give, by path, why each other file stays as it is."""

    changes: Sequence[Change]
    skipped: Mapping[str, str]
    failures: Mapping[str, str]
    undoes: Path | None = None

    def apply(self, *, progress: bool = False) -> Written:
        """Replace the files one at a time. One that fails stays as it was, and the rest go on."""
        record = None if self.undoes else records.new_record()
        done, failures = [], dict(self.failures)
        with Runtime(progress=progress).bar("Writing", len(self.changes)) as advance:
            for change in self.changes:
                try:
                    _make(change, record)
                    done.append(change)
                except Exception as error:
                    failures[change.path] = describe(error)
                advance()
        # With no change to make, a killed run's copy must still go.
        with suppress(OSError), records.turn():
            pass
        if self.undoes and not failures:
            records.retire(self.undoes)
        elif record and not done:
            with suppress(OSError):
                record.unlink()
        return Written(done, failures, record if done else None)


def plan_tags(
    results: Iterable[Tagged], *, field: str = "genre", replace: bool = False, min_score: float = MIN_SCORE
) -> TagPlan:
    """Plan to store results in their files' genre, mood or grouping. Nothing is written until `apply`.

    A file that has a value keeps it unless `replace`. Tags that score under `min_score` are left out, and
    so are tracks unlike the training music, unless `min_score` is 0.
    """
    field = check_settings(field, min_score)
    changes: dict[str, Change] = {}
    skipped, failures = {}, {}
    for result in results:
        if result.error:
            failures[result.path] = result.error
            continue
        if not result.file:
            raise LinernotesError("Tags are written into audio files, and a feature table has none.")
        path = os.path.realpath(result.file)
        try:
            before = current(path, field)
        except LinernotesError as error:
            failures[result.path] = str(error)
            continue
        after = [tag for tag in result.tags if result.scores[tag] >= min_score]
        if before and not replace:
            skipped[result.path] = f"has a {field} already"
        elif result.unfamiliar and min_score:
            skipped[result.path] = "unlike the training music"
        elif not after:
            skipped[result.path] = "uncertain" if result.tags else "no tag fits"
        elif after == before:
            skipped[result.path] = "up to date"
        else:
            changes[path] = Change(path, field, before, after)
    return TagPlan(list(changes.values()), skipped, failures)


def plan_undo(record: str | os.PathLike[str] | None = None) -> TagPlan:
    """Plan to restore the values in a record; by default in the latest one that is not undone yet."""
    record = Path(record) if record else records.latest_record()
    changes, skipped, failures = [], {}, {}
    for change in records.read(record):
        try:
            now = current(change.path, change.field)
        except LinernotesError as error:
            failures[change.path] = str(error)
            continue
        if now == change.after:
            changes.append(Change(change.path, change.field, now, change.before))
        else:
            skipped[change.path] = "as it was before" if now == change.before else "edited since"
    return TagPlan(changes, skipped, failures, record)


def _make(change: Change, record: Path | None) -> None:
    """Make one change. Without a record to keep it in, it is the undoing of an earlier one."""
    with ExitStack() as stack:
        with _recording():
            note = stack.enter_context(records.turn())
        stamp = os.stat(change.path)
        if current(change.path, change.field) != change.before:
            raise LinernotesError(f"its {change.field} was edited after the preview")
        temporary = stack.enter_context(replacing(change.path))
        with _recording():
            if record:
                records.append(record, change)
            note.write_bytes(os.fsencode(temporary))
        copy_with(change.path, temporary, change.field, change.after, restoring=not record)
        if os.stat(change.path).st_mtime_ns != stamp.st_mtime_ns:
            raise LinernotesError("another program changed it meanwhile")


@contextmanager
def _recording() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = records.records_folder()
        raise LinernotesError(f"cannot keep the undo record in {folder}: {describe(error)}") from error
