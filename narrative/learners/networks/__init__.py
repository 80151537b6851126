"""Neural learners on word vectors."""
