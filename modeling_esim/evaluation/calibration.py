"""Temperature scaling (Guo et al., *On Calibration of Modern Neural Networks*, 2017)."""

import numpy as np

TEMPERATURE_GRID = np.geomspace(0.1, 10, 461)
# Of a normal prior on log(temperature). Without it, a small split with no error would drive the temperature to 0.
PRIOR_STANDARD_DEVIATION = 0.3


def compute_cross_entropy(logits: np.ndarray, references: np.ndarray) -> float:
    """Returns the mean cross-entropy of `logits`, `[rows, classes]`, for the class indices in `references`."""
    margins = logits.astype(float) - logits[np.arange(len(logits)), references, None]
    return float(np.logaddexp.reduce(margins, axis=1).mean())


def fit_temperature(logits: np.ndarray, references: np.ndarray) -> float:
    """Returns the maximum a posteriori estimate of the temperature, by which `logits` are to be divided."""
    losses = np.array([compute_cross_entropy(logits / temperature, references) for temperature in TEMPERATURE_GRID])
    penalties = (np.log(TEMPERATURE_GRID) / PRIOR_STANDARD_DEVIATION) ** 2 / 2
    return round(float(TEMPERATURE_GRID[(len(logits) * losses + penalties).argmin()]), 3)
