"""Analyses over an index. They return frozen dataclasses and never print."""
