"""Models: embedding, and whatever else needs weights or an endpoint."""
