"""A profile for people: in the terminal, on a page, in a dataset card and in a notebook."""
