"""The nouns, their states and the rules between them. No I/O."""
