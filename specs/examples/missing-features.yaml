# Two remedies for missing features: fill them in first, or go deeper. Cora is downloaded on first use.
title: Does depth or a better fill help when features are missing?
datasets: [cora]

models:
  - gcn
  - {use: geargnn, layers: {tune: [8, 16]}}  # each seed chooses by its own validation score

missing: [0, 0.5, 0.9, 0.99]
missing_pattern: entries  # or `nodes`, to hide whole rows
fill: [zero, neighbour-mean, propagation]  # with nothing missing, there is one run and not three
seeds: 3
epochs: 500
patience: 100
