# Two remedies for missing features: fill them in first, or go deeper. Cora is downloaded on first use.
title: Does depth or a better fill help when features are missing?
datasets: [cora]

models:
  - {use: gcn, layers: 2}
  - {use: geargnn, layers: 16}

missing: [0.5, 0.9, 0.99]
missing_pattern: entries  # or `nodes`, to hide whole rows
fill: [zero, neighbour-mean, propagation]
seeds: 3
epochs: 500
patience: 100
