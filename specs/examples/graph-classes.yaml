# About 7 minutes of one core. docs/whole-graphs.md has the results, and says where the files come from.
title: GIN beside a model that reads no edge, on ten fixed folds
datasets:
  - {name: nci1, tu: NCI1, folds: NCI1_splits.json}
  - {name: proteins, tu: PROTEINS_full, folds: PROTEINS_full_splits.json}
seeds: 10
models: [gin, mlp]
