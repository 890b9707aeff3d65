"""The paper's repetition scores, and novelty."""
