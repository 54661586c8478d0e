"""PDF files and pictures: from characters on a page to blocks."""
