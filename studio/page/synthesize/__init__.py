"""The Synthesize tab. Its modules import `synth` on first use, so that the page comes up without it."""
