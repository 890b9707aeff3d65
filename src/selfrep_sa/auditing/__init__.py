"""Auditing a system's outputs: what stands out in them, and where it came from."""
