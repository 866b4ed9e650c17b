"""The torch modules. Importing any of them imports torch, so import them inside a function."""
