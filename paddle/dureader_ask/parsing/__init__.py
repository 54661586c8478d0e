"""From a file to blocks of text, and from those to sections. A file to a format."""
