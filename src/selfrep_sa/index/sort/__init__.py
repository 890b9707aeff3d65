"""Building the suffix array and the LCP array of a token array."""
