"""Repeats as tables and in notebooks."""
