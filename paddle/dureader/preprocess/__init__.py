"""From a record to the arrays that a network reads. Nothing here imports Paddle."""
