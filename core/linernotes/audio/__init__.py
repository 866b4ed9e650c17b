"""Finding, decoding and analysing audio files."""
