"""Shipped weights with their model cards, recipes and prompts."""

from pathlib import Path

ASSETS = Path(__file__).parent
