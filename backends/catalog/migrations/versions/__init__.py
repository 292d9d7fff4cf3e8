"""One module a catalog version."""
