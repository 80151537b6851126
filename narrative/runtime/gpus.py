"""The GPUs that the installed torch can run on."""

import logging
import os
import re
import warnings
from collections.abc import Sequence
from functools import cache

log = logging.getLogger(__name__)

_VISIBLE = "CUDA_VISIBLE_DEVICES"


@cache
def usable_gpus() -> tuple[int, ...]:
    """Their numbers, as torch counts them. Looking takes no memory on any of them."""
    import torch

    if not torch.cuda.is_available():
        return ()
    usable = []
    for number in range(torch.cuda.device_count()):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # torch's own warning names no consequence
            major, minor = torch.cuda.get_device_capability(number)
        if torch.version.hip or _has_code_for(major, minor, torch.cuda.get_arch_list()):
            usable.append(number)
        else:
            log.warning(
                "torch %s has no code for the %s (compute capability %d.%d), so that GPU is not "
                "used. Without another, networks run on the CPU. pytorch.org lists other builds.",
                torch.__version__, torch.cuda.get_device_name(number), major, minor,
            )  # fmt: skip
    return tuple(usable)


def _has_code_for(major: int, minor: int, architectures: Sequence[str]) -> bool:
    """`sm_86` runs on 8.6 to 8.9, `sm_90a` on 9.0 alone, and `compute_90` on 9.0 or any later."""
    for name in architectures:
        if not (match := re.fullmatch(r"(sm|compute)_(\d+)(\d)([a-z]?)", name)):
            continue
        built_for = int(match[2]), int(match[3])
        if match[4] == "a":
            runs = built_for == (major, minor)
        elif match[1] == "sm":
            runs = built_for[0] == major and built_for[1] <= minor
        else:
            runs = built_for <= (major, minor)
        if runs:
            return True
    return False


def showing_only(gpu: int | None) -> dict[str, str]:
    """The environment of a worker that sees one of this process's GPUs, or none."""
    if gpu is None:
        return {_VISIBLE: "-1"}  # Windows would drop an empty value
    allowed = os.environ.get(_VISIBLE)  # a batch job is given some of a machine's GPUs
    return {_VISIBLE: allowed.split(",")[gpu].strip() if allowed else str(gpu)}
