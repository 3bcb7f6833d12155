# The parts of a layer combine freely. Each entry changes one of them in the same 4-layer network.
title: Which parts of a graph layer matter?
datasets: [digits]

models:
  - {name: sum, use: gcn, aggregation: sum}
  - {name: max, use: gcn, aggregation: max}
  - {name: set pooling, use: gcn, backbone: set-pooling}
  - {name: Janossy pooling, use: gcn, backbone: janossy, permutations: 2}
  - {name: additive attention, use: gcn, backbone: gat, heads: 4}
  - {name: bilinear attention, use: gcn, backbone: gat, heads: 4, attention: bilinear}
  - {name: MLP attention, use: gcn, backbone: gat, heads: 4, attention: mlp}
  - {name: 2 sampled neighbours, use: sage, neighbours: 2}
  - {name: deeper layers, use: gcn, mlp_layers: 2, pre_layers: 1, post_layers: 1}
  - {name: skips, use: gcn, skip: [none, residual, initial, concat, gate, gear]}
  - {name: norms, use: gcn, norm: [batch, layer, pairnorm, dgn, contranorm]}

layers: 4
width: 32
split: {train: 0.03, validation: 0.10}
seeds: 3
epochs: 200
