"""The stages of the graph: plain functions, and in `stages` the Beam transforms around them."""
