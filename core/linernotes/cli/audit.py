"""`linernotes audit`."""

import attrs

import linernotes as ln
from linernotes.cli.display import finish, say_json, say_sections
from linernotes.cli.options import Json, Preset


def audit(data: ln.Dataset, run: ln.RunOptions, preset: Preset = "default", as_json: Json = False) -> None:
    """Before training: find bad files, duplicates, leaks, rare tags and doubtful labels."""
    found = ln.audit(data, preset, **run)
    if as_json:
        say_json(found.to_dict())
    else:
        # The loader's notes are on the screen already.
        say_sections(attrs.evolve(found, notes=found.notes[len(data.notes) :]).sections())
    finish(found.unreadable)
