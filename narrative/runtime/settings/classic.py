"""Settings of the published methods that learn from labelled answers."""

from narrative.runtime.settings.section import Section


class ClassicSettings(Section):
    """One group for each method."""
