# About 10 minutes of one core. docs/models.md has the results.
title: The default recipes, with labels on 3% of the nodes
datasets: [cora, citeseer, pubmed]
models: [gcn, appnp, geargnn]
split: {train: 0.03, validation: 0.10}
missing: {by_dataset: {cora: [0, 0.75], default: 0}}
seeds: 10
