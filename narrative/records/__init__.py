"""Files to `Records`. All knowledge of layouts and identifiers is here."""
