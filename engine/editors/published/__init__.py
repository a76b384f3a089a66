"""Other people's editors, run through their diffusers pipelines."""
