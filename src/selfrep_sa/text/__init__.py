"""Strings, tokens and vocabularies. Nothing here knows about files."""
