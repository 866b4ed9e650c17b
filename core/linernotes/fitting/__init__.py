"""A pipeline's settings, and fitting them to labelled features."""
