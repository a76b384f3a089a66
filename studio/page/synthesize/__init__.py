"""The Synthesize tab. Its modules import the makers of pairs on first use, so that the page comes up without them."""
