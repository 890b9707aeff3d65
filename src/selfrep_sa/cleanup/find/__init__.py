"""Finding candidates in the index: repeats and their places, snapped to lines and sentences."""
