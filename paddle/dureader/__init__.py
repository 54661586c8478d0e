"""Answers Chinese questions from several ranked documents."""
