"""Clusters points by k-means."""

import numpy as np

points = np.random.default_rng(0).normal(size=(100_000, 32))
centres = points[:64]
for _ in range(50):
    nearest = ((centres**2).sum(1) - 2 * points @ centres.T).argmin(1)
    members = np.eye(len(centres))[nearest]
    centres = members.T @ points / members.sum(0)[:, None]
print(centres.sum())
