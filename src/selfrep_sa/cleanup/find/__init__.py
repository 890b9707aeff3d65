"""Finding the text and the records that a cleanup could remove."""
