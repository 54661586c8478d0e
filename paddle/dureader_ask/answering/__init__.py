"""From sections to an answer: readers of sections, cells and lists, extent and confidence."""
