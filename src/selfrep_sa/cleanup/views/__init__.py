"""A plan and its outcome as tables and reports."""
