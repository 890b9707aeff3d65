"""Which words of an output its input lacks, which training pairs taught them, and what sets them off."""
