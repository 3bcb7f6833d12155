# The default recipe: what we know to be stronger than authors.yaml, which explains the rules and lies beneath these.

- models: [geargnn, geargnn-d, geargnn-t, geargnn-s, geargnn-jk]
  set: {decay: auto}

- models: [gcn, sage, mlp]
  set: {width: 64, bias: true, dropout: 0.5, weight_decay: 5e-4, weight_decay_on: all, neighbours: null,
        epochs: 500, patience: 100, select_by: accuracy}
- models: [gcn, sage, mlp]
  datasets: [ogbn-arxiv]
  set: {width: 256, weight_decay: 0, patience: null}
