# The default recipe: what we know to be stronger than authors.yaml, which explains the rules and lies beneath these.
# docs/accuracy.md says how the values were chosen. An addition that any model could use, such as self-training or
# plain layers at the ends, has no place here: a spec turns it on for all of its models.

- models: &geargnn [geargnn, geargnn-d, geargnn-t, geargnn-s, geargnn-jk]
  set: {width: 48, dropout: 0.2, optimizer: adam, lr: 0.005, epochs: 500, patience: 100, decay: auto,
        contrast_weight: 1, contrast_from: all, contrast_centres: 30, contrast_temperature: 0.3}
- models: *geargnn
  datasets: [cora, citeseer]
  set: {input_dropout: 0.9, weight_decay: 0.01, contrast_weight: 4}
- models: *geargnn
  datasets: [pubmed]
  set: {input_dropout: 0.9}
- models: *geargnn
  datasets: [ogbn-arxiv]
  set: {width: 100, epochs: 3000, patience: 200}

- models: [gcn, sage, mlp]
  set: {width: 64, bias: true, dropout: 0.5, weight_decay: 5.0e-4, weight_decay_on: all, neighbours: null,
        epochs: 500, patience: 100, select_by: auto}
- models: [gcn, sage, mlp]
  datasets: [ogbn-arxiv]
  set: {width: 256, weight_decay: 0, patience: null}
- models: [gcn]
  datasets: [cora, citeseer]
  set: {scaling: none, dropout: 0.8}

- models: [appnp]
  datasets: [cora, citeseer]
  set: {scaling: none, layers: 20, teleport: 0.05, weight_decay: 0.01}

# Whole graphs. An epoch has many steps here, and dropout on a node's few features only does harm.
- tasks: [graphs]
  set: {lr: 0.003, weight_decay: 0, schedule: cosine, epochs: 100, patience: null}
- models: [geargnn, geargnn-d, geargnn-t, geargnn-s, geargnn-jk, gcn, gcn-resnet, gat, sage, gin, pairnorm, dropedge,
           gcnii, dgn, contranorm, revgcn, egnn, jknet, appnp, sgc, mlp]
  tasks: [graphs]
  set: {width: 64, dropout: 0.1, input_dropout: 0, inner_dropout: 0, post_layers: 2}
- models: [gcn, gat, sage, gin, mlp]
  tasks: [graphs]
  set: {layers: 4, norm: batch}

# The authors' form sees neither a node's own features nor the edges that reach it, which suits few graphs.
- models: [dirgnn]
  set: {aggregation: mean, out_weight: 0.5, layers: 2, width: 64, scaling: auto, lr: 0.01, dropout: 0.5,
        weight_decay: 5.0e-4, epochs: 500, patience: 100}
