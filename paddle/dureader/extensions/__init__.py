"""What goes beyond the baseline. Each wraps or replaces some of its parts."""
