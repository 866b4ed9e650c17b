"""The built-in constructors."""
