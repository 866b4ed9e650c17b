"""Finding what is wrong with a collection before it is trained on."""
