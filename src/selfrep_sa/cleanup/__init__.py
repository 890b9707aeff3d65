"""Cleaning training data: a plan that proposes and explains, and a second step that cuts."""
