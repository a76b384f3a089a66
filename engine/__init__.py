"""Media in, media out: files, perception, layers, diffusion and editors."""
