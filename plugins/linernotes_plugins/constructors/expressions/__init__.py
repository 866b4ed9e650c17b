"""The language of formulas. It needs NumPy alone."""
