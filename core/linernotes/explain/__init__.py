"""The reasons behind a tag."""
