"""From a question to the sections that match it. Nothing here imports a reader."""
