"""Typed records, and their forms."""
