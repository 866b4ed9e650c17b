"""Labelled collections: folders, label files and feature tables."""
