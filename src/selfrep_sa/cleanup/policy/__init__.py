"""Deciding which candidates are cut and which are left for review."""
