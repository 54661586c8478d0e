"""What the commands do, typed and without argparse."""
