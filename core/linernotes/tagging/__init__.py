"""Applying a model to new files and rows."""
