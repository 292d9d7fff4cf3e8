"""The first stage: from folders, manifests, rows and messages to the documents that need work."""
