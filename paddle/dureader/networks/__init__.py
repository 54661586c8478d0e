"""Layers, and a file to each network."""
