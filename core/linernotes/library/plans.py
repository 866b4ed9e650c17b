"""Writing tags into a library, and undoing that: first a plan that can be shown, then its changes."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import attrs

from linernotes.audio.embedded.fields import Fields, opened, separate, tag_values
from linernotes.base.atomic import replacing
from linernotes.base.errors import LinernotesError, describe
from linernotes.base.guard import file_digest
from linernotes.base.places import records_folder
from linernotes.library import records
from linernotes.library.embedding import restore_copy, usual_place, write_copy
from linernotes.library.records import Change
from linernotes.library.settings import check_field, field_for
from linernotes.model.tagged import Tagged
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
    break_links: bool = False

    def apply(self, *, progress: bool = False) -> Written:
        """Replace the files one at a time. One that fails stays as it was, and the rest go on."""
        record = None if self.undoes else records.new_record()
        done, failures = [], dict(self.failures)
        with Runtime(progress=progress).bar("Writing", len(self.changes)) as advance:
            for change in self.changes:
                try:
                    _make(change, record, self.break_links)
                    done.append(change)
                except Exception as error:
                    failures[change.path] = describe(error)
                advance()
        # With no change to make, a killed run's copy must still go.
        with suppress(OSError), records.turn():
            pass
        with suppress(OSError, LinernotesError):
            if self.undoes:
                records.retire(self.undoes, list(failures))
            elif record and not done:
                record.unlink()
        return Written(done, failures, record if done else None)


def plan_tags(
    results: Iterable[Tagged],
    *,
    field: str | None = None,
    replace: bool = False,
    min_score: float | None = None,
    break_links: bool = False,
) -> TagPlan:
    """Plan to store results in their files' genre, mood or grouping. Nothing is written until `apply`.

    Args:
        results: What `Model.tag` or `Model.stream` gave. Their `accepted` tags are stored.
        field: By default it follows from what the model was trained on.
        replace: Replace a value that a person gave.
        min_score: Store every tag from this score on instead; unless it is 0, only for familiar tracks.
        break_links: Change files that have other hard links too.
    """
    given = check_field(field)
    if min_score is not None and not 0 <= min_score <= 1:
        raise LinernotesError(f"The least score to write must be from 0 to 1, not {min_score:g}.")
    changes: dict[str, Change] = {}
    skipped, failures = {}, {}
    for result in results:
        if result.error:
            failures[result.path] = result.error
            continue
        if result.values is not None:
            raise LinernotesError("Only tags can be written into files, and these results are numbers.")
        if not result.file:
            raise LinernotesError("Tags are written into audio files, and a feature table has none.")
        path, field = os.path.realpath(result.file), given or field_for(result.target)
        after = separate(result.accepted if min_score is None else result.scoring(min_score))
        try:
            with _reading(path) as fields:
                if fields.personal(field) and not replace:
                    skipped[result.path] = f"has a {field} already"
                elif result.unfamiliar and not after:
                    skipped[result.path] = "unlike the training music"
                elif not after:
                    skipped[result.path] = "uncertain" if result.tags else "no tag fits"
                elif fields.holds(field, after):
                    skipped[result.path] = "up to date"
                else:
                    _check_changeable(path, break_links)
                    changes[path] = Change(path, field, fields.personal(field) or fields.values(field), after)
        except LinernotesError as error:
            failures[result.path] = str(error)
    return TagPlan(list(changes.values()), skipped, failures, break_links=break_links)


def plan_undo(record: str | os.PathLike[str] | None = None, *, break_links: bool = False) -> TagPlan:
    """Plan to restore the values in a record; by default in the latest one that has any to restore."""
    # A run that was killed before its first record may have left a copy too.
    with suppress(OSError), records.turn():
        pass
    if record:
        return _plan_undo(records.find(record), break_links)
    stuck = None
    for each in records.waiting():
        plan = _plan_undo(each, break_links)
        if plan.changes or (each.suffix == records.PENDING and (plan.skipped or plan.failures)):
            return plan
        stuck = stuck or (plan if plan.failures else None)
    if stuck:
        return stuck
    raise LinernotesError(f"There is nothing to undo: {records_folder()} holds no record of written tags.")


def _plan_undo(record: Path, break_links: bool) -> TagPlan:
    changes, skipped, failures = [], {}, {}
    for made in records.read(record):
        change = attrs.evolve(made, before=made.after, after=made.before, undoes=True)
        try:
            with _reading(made.path) as fields:
                if _as_planned(change, fields):
                    _check_changeable(made.path, break_links)
                    changes.append(change)
                else:
                    restored = fields.values(made.field) == separate(made.before)
                    skipped[made.path] = "as it was before" if restored else "edited since"
        except LinernotesError as error:
            failures[made.path] = str(error)
    return TagPlan(changes, skipped, failures, record, break_links)


def _as_planned(change: Change, fields: Fields) -> bool:
    """Whether the field has the values that the change starts from."""
    if not change.undoes:
        return (fields.personal(change.field) or fields.values(change.field)) == change.before
    if change.original:
        # A change that only brought a stale twin into line leaves the values as they were.
        made = change.before != change.after or file_digest(change.path) != change.original.digest
        return made and fields.holds(change.field, change.before)
    return tag_values(fields.layout.tags[0], usual_place(fields, change.field)) == separate(change.before)


@contextmanager
def _reading(path: str) -> Iterator[Fields]:
    try:
        with opened(path, skim=True) as (_, fields):
            yield fields
    except (LinernotesError, OSError, MemoryError) as error:
        raise LinernotesError(describe(error)) from error
    except Exception as error:
        raise LinernotesError(f"its tags are damaged ({describe(error)})") from error


def _check_changeable(path: str, break_links: bool) -> None:
    status = os.stat(path)
    if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise LinernotesError("the file is read-only")
    if status.st_nlink > 1 and not break_links:
        raise LinernotesError(
            "it has other hard links, which would keep the old tags; --break-links allows that"
        )


def _make(change: Change, record: Path | None, break_links: bool) -> None:
    """Make one change. Without a record to keep it in, it is the undoing of an earlier one."""
    time = None
    with ExitStack() as stack:
        with _recording():
            note = stack.enter_context(records.turn())
        stamp = _stamp(change.path)
        with _reading(change.path) as fields:
            _check_changeable(change.path, break_links)
            if not _as_planned(change, fields):
                raise LinernotesError(f"its {change.field} was edited after the preview")
        copy = stack.enter_context(replacing(change.path))
        with _recording():
            note.write_bytes(os.fsencode(f"{copy}\0{change.path}"))
        if record:
            made = attrs.evolve(change, original=write_copy(change, copy))
            with _recording():
                records.append(record, made)
        else:
            time = restore_copy(change, copy)
        if _stamp(change.path) != stamp:
            raise LinernotesError("another program changed it meanwhile")
    if time is not None:
        # Some shares let no one set a file's time.
        with suppress(OSError):
            os.utime(change.path, ns=(os.stat(change.path).st_atime_ns, time))


def _stamp(path: str) -> tuple[int, ...]:
    status = os.stat(path)
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


@contextmanager
def _recording() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LinernotesError(
            f"cannot keep the undo record in {records_folder()}: {describe(error)}"
        ) from error
