"""Questions that the documents did not answer, and what staff do about them."""
