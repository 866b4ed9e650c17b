"""The kinds of target: what a prediction means, and how good it is."""
