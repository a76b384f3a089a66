"""Diffusion editors: backbone, codec, conditioning, objective, sampler and checkpoint."""
