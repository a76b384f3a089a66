"""Recipes, the data mix, the loop and runs."""
