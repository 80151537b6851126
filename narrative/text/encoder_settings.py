"""Which pretrained encoder to use, and how."""

from typing import Literal

from narrative.runtime.section import Section


class EncoderSettings(Section):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    revision: str | None = None  # a branch, tag or commit on the hub
    # Without these two, the encoder's own are used.
    pooling: Literal["mean", "cls", "max", "last"] | None = None
    prefix: str | None = None
