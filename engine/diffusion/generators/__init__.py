"""Models that draw from text: the shipped compact one, and the pretrained ones. `base.open_generator` picks."""
