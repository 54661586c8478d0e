"""What words, sentences and questions are, without a model."""
