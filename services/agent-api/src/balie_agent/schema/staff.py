"""Staff and their console sessions."""
