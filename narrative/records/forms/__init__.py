"""The questionnaires that ODK and Kobo export: their descriptions, headings and answers."""
