"""Findings: the spans that a system overuses or makes up, with the tests that tell them from chance."""
