"""What a corpus holds: repeated tokens, duplicate records, and overlap with a test set."""
