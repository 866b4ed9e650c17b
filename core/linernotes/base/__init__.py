"""What every layer uses: errors, limits, safe writing, stored arrays, and the parts of a report."""

from linernotes.base import limits

__all__ = ["limits"]
