"""Answers Chinese questions from several ranked documents."""

__version__ = "0.1.0"
