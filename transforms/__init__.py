"""The stages of the graph."""
