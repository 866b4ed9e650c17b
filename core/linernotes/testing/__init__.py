"""Public contract checks. Call the one for your component's role from a test; it raises AssertionError."""

from linernotes.testing.extractors import check_extractor
from linernotes.testing.samples import sample_audio, sample_table
from linernotes.testing.stages import check_classifier, check_constructor, check_optimizer, check_weighter

__all__ = [
    "check_classifier",
    "check_constructor",
    "check_extractor",
    "check_optimizer",
    "check_weighter",
    "sample_audio",
    "sample_table",
]
