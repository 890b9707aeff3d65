"""Foundations that know nothing of text: arrays, kernels, threads, limits and safe output."""
