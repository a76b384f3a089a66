"""Flow matching: backbones and generators, the two editing models that are built on them, and sampling."""
