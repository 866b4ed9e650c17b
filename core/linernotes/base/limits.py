"""The sizes past which linernotes refuses an input. docs/collections.md lists them."""

MIN_AUDIO_SECONDS = 1.0
MAX_AUDIO_HOURS = 24
MAX_TABLE_CELLS = 500_000_000
MAX_TABLE_COLUMNS = 50_000
MAX_TABLE_BYTES = 8 * 2**30
MAX_TAGS = 5_000
MAX_MODEL_BYTES = 4 * 2**30
MAX_MODEL_JSON_BYTES = 128 * 2**20
MAX_MODEL_ENTRIES = 50_000
MAX_MODEL_NESTING = 4
MAX_WEIGHTS_BYTES = 8 * 2**30
MAX_FORMULAS = 1_000
MAX_FORMULA_DEPTH = 100
MAX_FORMULA_NODES = 2_000
MAX_EMBEDDED_BYTES = 256 * 2**20
# A packed file may grow this many times, or else to this size. Real workbooks and models grow far less.
MAX_GROWTH = 100
SMALL_BYTES = 64 * 2**20


def unpacked(size: int) -> int:
    """The most bytes that a file of this size may become."""
    return max(SMALL_BYTES, MAX_GROWTH * size)
