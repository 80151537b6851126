"""Which of two exactly tied causes the reference programs name first.

About one death in fifty has two first causes. The R programs choose between them by the last bit
of their arithmetic, so for those deaths it is replayed here, identically on every platform.
"""

from math import fsum

from narrative.runtime.arrays import Floats


def replay(prior: Floats, rows: Floats, once_more: bool) -> Floats:
    """Multiply by each row and normalise each time, and perhaps once more at the end."""
    probabilities = prior
    for row in rows:
        probabilities = probabilities * row
        probabilities /= extended_sum(probabilities.tolist())
    return probabilities / extended_sum(probabilities.tolist()) if once_more else probabilities


def extended_sum(terms: list[float]) -> float:
    """R's sum of non-negative terms: left to right with a 64-bit mantissa, then to a double."""
    total = fsum(terms)
    # The two differ only if the exact sum is all but halfway between two doubles.
    if total + fsum([*terms, -total]) * (1 + len(terms) / 900) == total:
        return total
    running = 0  # in units of the smallest double
    for numerator, denominator in map(float.as_integer_ratio, terms):
        running += numerator << (1075 - denominator.bit_length())
        if (spare := running.bit_length() - 64) > 0:
            half_to_even = (1 << (spare - 1)) - 1 + (running >> spare & 1)
            running = (running + half_to_even) >> spare << spare
    return running / 2**1074
