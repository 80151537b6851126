"""Alembic migrations. `Store` applies them whenever it opens a study."""
