"""The add-on's one reversible modifier."""
