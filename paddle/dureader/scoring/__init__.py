"""The challenge scorers, and submissions."""
