"""Alembic runs this file, on the connection and in the transaction that `Store` hands it."""

from alembic import context

from narrative.web.review.store import VERSION_TABLE

context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
