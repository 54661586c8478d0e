"""Networks, decoding, recipes and the model folder."""
