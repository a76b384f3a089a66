"""Pretrained models, by role."""
