"""The page for error analysis."""
