## Scripts, packaging and shell completion.
