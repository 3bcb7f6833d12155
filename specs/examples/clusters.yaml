# About 10 minutes of one core. docs/large-graphs.md has the results, and says what amazon-photo.npz holds.
title: Deep models on clusters of a tenth of the graph, beside the whole graph
datasets:
  - pubmed
  - {name: photo, file: amazon-photo.npz}
seeds: 3
layers: 16
epochs: 300
patience: 50
batching: [full, clusters]

models:
  - geargnn
  - {use: gcnii, width: 64}

tables:
  validation: {title: Validation accuracy, value: val_accuracy}
  test: {title: Test accuracy}
