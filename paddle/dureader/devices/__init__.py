"""Loading Paddle, checking a card, and sharing work among threads and processes."""
