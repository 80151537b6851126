"""Keep each interview as it was asked, and offer causes beyond the model's."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column(
        "study", sa.Column("who_list", sa.Boolean, nullable=False, server_default=sa.true())
    )
    op.add_column("deaths", sa.Column("interview", sa.JSON))
    op.create_table(
        "added_causes",
        sa.Column("name", sa.Text),
        sa.Column("icd10", sa.Text, nullable=False),
        sa.Column("added_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_added_causes"),
    )
