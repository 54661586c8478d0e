"""Match, position and punctuation features."""
