"""The life of a run on the board: admission, claim, progress, verdict and finish."""
