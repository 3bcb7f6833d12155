# About 30 minutes of one core, most of it GCNII on CiteSeer. docs/models.md has the results.
title: The baselines beside their published accuracies
datasets: [cora, citeseer]
recipe: authors
split: public
seeds: 5

models:
  - gcn
  - gat
  - gcnii
  - appnp
  # APPNP's authors did not use this split. The published figure is from DGL's example, which has these settings.
  - {name: appnp-dgl, use: appnp, weight_decay: 5e-4, weight_decay_on: all, epochs: 200, patience: null}
  - sgc
  - egnn
exclude: [{model: egnn, dataset: citeseer}]
