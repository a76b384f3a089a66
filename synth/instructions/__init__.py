"""Instructions with their tags, made up from a grammar, to train the tagger on."""
