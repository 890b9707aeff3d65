"""Tables, terminal output, HTML, plots and JSON. Nothing here knows a type of result."""
