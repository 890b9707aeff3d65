"""Carrying out a plan: cleaned copies, and a log of what was removed."""
