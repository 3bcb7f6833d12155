# The parts of a layer combine freely. Each entry varies one of them in the same 4-layer network.
title: Which parts of a graph layer matter?
datasets: [digits]

models:
  - {name: aggregation, use: gcn, aggregation: [sum, mean, symmetric, max, min]}
  - {name: attention, use: gcn, backbone: gat, attention: [additive, bilinear, mlp], heads: 4}
  - {name: pooling, use: gcn, backbone: [set-pooling, janossy]}
  - {name: sampling, use: sage, neighbours: [2, 5]}
  - {name: deeper layers, use: gcn, mlp_layers: 2, pre_layers: 1, post_layers: 1}
  - {name: skip, use: gcn, skip: [residual, initial, concat, gate, gear]}
  - {name: norm, use: gcn, norm: [batch, layer, pairnorm, dgn, contranorm]}

layers: 4
width: 32
split: {train: 0.03, validation: 0.10}
seeds: 3
epochs: 200
