"""From an extracted record to arrays, and their caches."""
