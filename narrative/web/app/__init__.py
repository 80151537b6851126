"""`narrative app`: from an export to a report, in a browser on the same computer."""
