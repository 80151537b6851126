"""Settings of InterVA and InSilicoVA."""

from narrative.runtime.settings.section import Section


class ExpertSettings(Section):
    """One group for each method."""
