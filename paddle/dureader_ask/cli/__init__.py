"""The commands on a user's files: arguments and printing, nothing else."""
