"""An audit in the terminal, as a report and in notebooks."""
