"""Searching the index for given phrases."""
