"""Recipes, the runner that fits them, and the model that results."""
