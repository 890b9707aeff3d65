"""Writing a file again, in its own format, with some text cut out and some records dropped."""
