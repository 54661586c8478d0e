"""A user's own files, in four stages: parsing, retrieval, answering and evaluation."""
