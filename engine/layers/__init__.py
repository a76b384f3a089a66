"""Scenes of layers and the operations on them."""
