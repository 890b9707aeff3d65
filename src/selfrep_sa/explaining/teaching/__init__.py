"""The later steps of an explanation: which training pairs taught a span, and what sets it off."""
