extends: _protocol.yaml
title: "Figure 1a: dimensional collapse"
datasets: [cora]
models:
  - gcn
  - {name: gcn-contrast, use: gcn, contrast_weight: 0.03} # the contrastive loss alone
  - geargnn-t # the residual alone
  - geargnn
layers: 64
width: 100
diagnostics: true

quick:
  layers: 16
  seeds: 2

tables:
  rank: {title: "Numerical rank of the last hidden layer, of 100", value: numerical_rank, columns: layers}
figures:
  figure-1a: {kind: spectrum, title: "Figure 1a: singular values of the covariance", panels: [dataset, layers]}
  rank-by-layer: {kind: by-layer, value: numerical_rank}

claims:
  - says: The residual and the contrastive loss each keep a higher rank than plain GCN, as both together do
    better: [gcn-contrast, geargnn-t, geargnn]
    than: gcn
    value: numerical_rank
    margin: 0
