"""A user's questions: what counts as right, the tally, and tuning on them."""
