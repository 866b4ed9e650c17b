"""Running extractors over files, through the cache."""
