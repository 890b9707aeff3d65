"""Reading users' files and tables as records, and writing them back."""
