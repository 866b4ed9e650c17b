"""Assembling, fitting and saving taggers."""
