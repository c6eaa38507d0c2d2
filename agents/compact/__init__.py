"""The shipped policy's two compact networks, the choice among its ways to play, and their training."""
