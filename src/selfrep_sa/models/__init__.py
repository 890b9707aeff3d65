"""Fine-tuning, generation and the study."""
