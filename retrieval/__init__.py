"""The query side. Never imports Beam."""
