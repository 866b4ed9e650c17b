"""A trained model: tagging with it, and its file, which docs/model-format.md describes."""
