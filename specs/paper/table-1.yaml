extends: _protocol.yaml
title: "Table 1: does depth help when features are missing?"
datasets: [cora, citeseer]
models:
  - gcn-resnet
  - {name: pairnorm-resnet, use: pairnorm, norm: pairnorm-si, skip: residual, skip_span: 2, skip_every: 2}
  - {name: dropedge-resnet, use: dropedge, skip: residual, skip_span: 2, skip_every: 2}
  - gcnii
  - dgn
  - geargnn
missing: [0.25, 0.5, 0.75]
layers: {tune: [2, 8, 20, 60]} # four of the paper's 16: 2 to 10, 15, 20, 25, 30, 40, 50 and 60

quick:
  missing: [0.25, 0.75]
  layers: {tune: [2, 8]}
smoke:
  layers: {tune: [2, 4]}

tables:
  table-1:
    title: "Table 1: test accuracy with features hidden, at the depth chosen by validation"
    rows: [dataset, model]
    columns: missing
    chosen: layers
    note: >-
      The paper chooses among 16 depths and also has ContraNorm. Its "GCNII + ResNet" is GCNII here, with its own
      initial residual and no second skip.
figures:
  missing-features: {title: Test accuracy with features hidden, x: missing}

reference: {file: published.csv, source: [Table 1, Table 1 depths]}
claims:
  - says: With features missing, GearGNN beats the other five models
    better: geargnn
    than: [gcn-resnet, pairnorm-resnet, dropedge-resnet, gcnii, dgn]
    by: published
  - says: With 25% missing, GearGNN is more than 3.8 points above GCN with residuals
    better: geargnn
    than: gcn-resnet
    where: {missing: 0.25}
    margin: 0.038
  - says: GearGNN's best depth grows with the missing rate
    best: layers
    grows_with: missing
    where: {model: geargnn}
    margin: 0
  - says: The best depth of GCN with residuals grows with the missing rate
    best: layers
    grows_with: missing
    where: {model: gcn-resnet}
    margin: 0
