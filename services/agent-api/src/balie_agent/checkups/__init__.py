"""The checks that `balie doctor` and the first-run checklist share."""
