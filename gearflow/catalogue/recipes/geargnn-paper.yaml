# The common protocol of the GearGNN paper. A method's own options stay as in authors.yaml, which explains the rules.

# The paper does not give the scaling or the initial weights. Row-scaled features train too slowly at this rate.
- set:
    split: {train: 0.03, validation: 0.10}
    scaling: none
    width: 50
    dropout: 0.5
    optimizer: rmsprop
    lr: 0.001
    weight_decay: 5.0e-4
    weight_decay_on: all
    epochs: 1500
    patience: null
    select_by: auto
    input_dropout: null
    inner_dropout: null
    output_dropout: 0.5
    activation: relu
    bias: true
    init: uniform
    heads: 1
    output_heads: 1
    attention_dropout: 0
    neighbours: null
- models: [gcn, sage, mlp]
  set: {norm: none}
- datasets: [ogbn-arxiv]
  set: {split: public, width: 100, epochs: 3000}
