"""Alembic's entry point. It runs inside the transaction that `upgrade` opened."""

from alembic import context

from docbeam.schemas.sql import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    version_table=VERSION_TABLE,
    version_table_schema=context.config.attributes["schema"],
)
context.run_migrations()
