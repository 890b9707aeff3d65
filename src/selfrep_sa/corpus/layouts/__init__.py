"""From the fields of a record to its documents: which field has which role, and how its text is taken."""
