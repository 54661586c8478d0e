"""Baidu's 2019 system, and nothing else. Start with pipeline.py."""
