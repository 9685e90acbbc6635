"""Putting each feature on a scale at which differences compare."""

from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import StandardScaler

from tbsr.runtime.arrays import Floats, Ints

#: A feature is skewed if its third standardised moment is above this.
SKEW = 1.0
#: Its scale turns logarithmic at this share of the way from its least value to its mean.
KNEE = 0.25


class Scaling(NamedTuple):
    """``(x - means) * factors``, after ``x = asinh((x - least) / knees)`` where x is skewed."""

    skewed: Ints
    least: Floats  # (skewed,)
    knees: Floats  # (skewed,)
    means: Floats  # (features,)
    factors: Floats  # (features,)

    def apply(self, values: Floats) -> Floats:
        values = values.copy()
        values[:, self.skewed] = np.arcsinh((values[:, self.skewed] - self.least) / self.knees)
        return (values - self.means) * self.factors


def fit_scaling(values: Floats, standardize: bool, unskew: bool) -> Scaling:
    """A long upper tail, as of counts or prices, leaves most rows nearly equal in a feature."""
    skews = (StandardScaler().fit_transform(values) ** 3).mean(axis=0)
    least, varied = values.min(axis=0), np.ptp(values, axis=0) > 0
    knees = KNEE * (values - least).mean(axis=0)
    skewed, ones = np.flatnonzero(unskew & varied & (skews > SKEW)), np.ones(len(least))
    scaling = Scaling(skewed, least[skewed], knees[skewed], 0 * ones, ones)
    scaler = StandardScaler().fit(scaling.apply(values))
    # A feature that never varied has no unit to standardise by, so it has no say.
    return scaling._replace(
        means=scaler.mean_, factors=varied / scaler.scale_ if standardize else ones
    )
