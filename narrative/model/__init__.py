"""A model of any method: routing by module, the card, the store and its migrations."""
