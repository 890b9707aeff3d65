"""Tracing a phrase or a whole text to the training records that have it."""
