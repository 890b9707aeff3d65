"""Walking all suffixes in sorted order, to find what repeats."""
