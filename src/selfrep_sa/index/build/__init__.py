"""Building a stored index within a memory limit, on one machine or many."""
