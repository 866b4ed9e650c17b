"""Scoring pipelines on music that they were not fitted on."""
