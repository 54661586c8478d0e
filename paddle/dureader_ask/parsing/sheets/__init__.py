"""Workbooks of every format, as grids of what is shown."""
