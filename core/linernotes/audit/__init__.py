"""Checks on a collection before training."""
