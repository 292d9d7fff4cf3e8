"""Turn documents into a search index, keep it right, and search it."""
