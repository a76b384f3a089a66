"""Editors, and the registry that names them."""
