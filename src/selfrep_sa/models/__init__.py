"""Fine-tuning and generation with transformers models."""
