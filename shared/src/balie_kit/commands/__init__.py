"""What the `balie` command and the evals share."""
