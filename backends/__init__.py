"""The outside world behind narrow interfaces: files, the catalog, search stores and models."""
