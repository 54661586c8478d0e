"""Word: .docx, and .doc and .wps, which are turned into the same tree."""
