"""Files to documents and back, and documents to tokens."""
