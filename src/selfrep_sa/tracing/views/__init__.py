"""Traces in the terminal, in pages and in notebooks."""
