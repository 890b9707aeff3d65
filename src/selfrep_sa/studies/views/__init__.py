"""A study as the paper's tables, plots and a report."""
