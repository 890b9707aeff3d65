"""The paper's experiment and its regression."""
