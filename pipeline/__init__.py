"""The graph, its runners, index generations and the command line."""
