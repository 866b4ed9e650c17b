"""The command line: a thin layer over the Python API."""

from linernotes.cli.app import main

__all__ = ["main"]
