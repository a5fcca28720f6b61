"""Numbers of single precision."""

import math
from decimal import Decimal

import numpy as np


def as_written(single: float) -> Decimal:
    """The shortest decimal that gives this 32-bit float: 0.1, where widening it to a double gives 0.10000000149."""
    return Decimal(np.format_float_scientific(np.float32(single)) if math.isfinite(single) else single)
