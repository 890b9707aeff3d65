"""The files of a stored index."""
