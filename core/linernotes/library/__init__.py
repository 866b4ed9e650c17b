"""Tags embedded in audio files, and results written to other files."""
