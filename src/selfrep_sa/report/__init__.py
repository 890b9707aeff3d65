"""Views of result objects: terminal, JSON, CSV, HTML and the web page."""
