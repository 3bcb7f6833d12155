# Put the two files from data/ in github.com/yandex-research/heterophilous-graphs (Platonov et al., 2023) beside this
# spec. About 10 minutes of one core. docs/directed.md has the results.
title: Do the directions of chameleon's links matter?
datasets:
  - {name: filtered, file: chameleon_filtered_directed.npz}
  # Two thirds of its test nodes have a copy among the training nodes, so it is only a check of dirgnn.
  - {name: unfiltered, file: chameleon_directed.npz}
split: public   # seed k takes the k-th of the ten fixed splits
seeds: 10
directed: [true, false]

models:
  - {use: mlp, directed: false}
  - gcn
  - dirgnn
  - {name: dirgnn-authors, use: dirgnn, recipe: authors}
exclude:
  - {dataset: unfiltered, model: [mlp, gcn, dirgnn]}
  - {dataset: unfiltered, directed: false}
