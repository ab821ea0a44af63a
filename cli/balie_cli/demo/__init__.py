"""Casa Aurora, a fictional web shop: its help pages, its orders and its API."""
