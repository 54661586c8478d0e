"""A user's own files: loading, sections and search."""
