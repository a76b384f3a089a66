"""Making many pairs: into the store on local cores, or into WebDataset shards, also across a Ray cluster."""
