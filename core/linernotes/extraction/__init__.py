"""From audio files to a FeatureSet: the cache, and the one loop over files."""
