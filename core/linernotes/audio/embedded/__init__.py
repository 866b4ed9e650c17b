"""The tags embedded in audio files, read and edited entry by entry so that all other bytes stay."""
