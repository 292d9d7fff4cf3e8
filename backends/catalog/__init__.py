"""The catalog is the truth about what is indexed. One implementation serves SQLite and PostgreSQL."""
