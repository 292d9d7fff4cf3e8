"""The last stage: writing to the stores, committing to the catalog, and cleaning up."""
