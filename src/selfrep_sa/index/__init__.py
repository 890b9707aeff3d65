"""Suffix and LCP arrays: sorting, intervals, search, shards and the stored index."""
