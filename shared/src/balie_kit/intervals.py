"""How uncertain a measured share is."""

import math

Z_95 = 1.96


def wilson_interval(share: float, total: int) -> tuple[float, float]:
    """The 95% interval of a share of `total` yes-or-no outcomes."""
    weight = Z_95**2 / total
    centre = share + weight / 2
    reach = math.sqrt(weight * (share * (1 - share) + weight / 4))
    return max((centre - reach) / (1 + weight), 0), min((centre + reach) / (1 + weight), 1)
