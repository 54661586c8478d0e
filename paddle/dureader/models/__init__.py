"""Recipes, which put the parts together; the model folder, its migrations and importers."""
