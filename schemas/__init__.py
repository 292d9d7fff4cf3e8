"""Records, error codes, settings and stored formats. Imports nothing else of docbeam."""
