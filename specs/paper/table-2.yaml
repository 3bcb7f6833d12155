extends: _protocol.yaml
title: "Tables 2, 5 and 6, Figure 4: depth on the small graphs"
datasets: [cora, citeseer, pubmed, reddit-small]
models:
  - gcn
  - &pairnorm {use: pairnorm, norm: pairnorm-si} # the variant that PairNorm's own paper uses with GCN
  - dropedge
  - {use: gcnii, seeds: 10}
  - dgn
  - contranorm
  - {use: geargnn, seeds: 10}
layers: [2, 16, 32, 64]
exclude: [{model: contranorm, layers: [32, 64]}] # each layer costs the square of the number of nodes
diagnostics: true

quick:
  models: &plain [gcn, *pairnorm, dropedge, gcnii, dgn, contranorm, geargnn] # an entry's seeds would win over the scale's
  layers: [2, 16, 64]
  exclude:
    - {model: contranorm}
    - {model: [pairnorm, dropedge, gcnii, dgn], layers: 64}
smoke:
  models: *plain
  layers: [2, 4]
  exclude: [{model: contranorm, dataset: pubmed}]

tables:
  table-2:
    title: "Table 2: test accuracy by depth"
    rows: [dataset, model]
    columns: layers
    note: ContraNorm is left out at 32 and 64 layers. Each of its layers compares all pairs of nodes.
  table-5: {kind: graphs, title: "Table 5: graph statistics"}
  table-6:
    kind: settings
    title: "Table 6: GearGNN's λ (decay) and α (contrast_weight)"
    options: [decay, contrast_weight]
    where: {model: geargnn}
figures:
  depth: {title: Test accuracy by depth, x: layers}
  figure-4: {title: "Figure 4: non-zero singular values by depth", x: layers, value: numerical_rank}

reference: {file: published.csv, source: [Table 2, Table 5]}
claims:
  - says: At 16, 32 and 64 layers GearGNN beats every baseline (ContraNorm at 16 only)
    better: geargnn
    than: [gcn, pairnorm, dropedge, gcnii, dgn, contranorm]
    where: {layers: [16, 32, 64]}
    by: published
  - says: At 64 layers GearGNN beats GCN
    better: geargnn
    than: gcn
    where: {layers: 64}
    by: published
  - says: GearGNN at 64 layers is within a point of itself at 16, or better
    better: {layers: 64}
    than: {layers: 16}
    where: {model: geargnn}
    margin: -0.01
  - says: A 64-layer GearGNN beats the usual 2-layer GCN
    better: {model: geargnn, layers: 64}
    than: {model: gcn, layers: 2}
    by: published
  - says: At 64 layers GearGNN keeps a higher rank than GCN and PairNorm
    better: geargnn
    than: [gcn, pairnorm]
    where: {layers: 64}
    value: numerical_rank
    margin: 0
  - says: At 16 layers GearGNN keeps a higher rank than ContraNorm # the paper has it collapse past 10 layers
    better: geargnn
    than: contranorm
    where: {layers: 16}
    value: numerical_rank
    margin: 0
