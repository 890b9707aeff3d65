"""Maximal repeats, and the families that they form."""
