# Link prediction under the usual protocol: 70/10/20 of the edges, and Hits@100 against one pool of random non-links.
title: Links on Cora and CiteSeer
task: links
datasets: [cora, citeseer]
split: {train: 0.7, validation: 0.1}
seeds: 5
models:
  - ncn
  - {use: ncn, name: ncnc, completion: true}
  - gae
  - gcn
  - mlp
  - resource-allocation
tables:
  hits: {title: Test Hits@100, value: test_hits_100}
