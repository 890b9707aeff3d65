"""Scores as tables and in notebooks."""
