extends: _protocol.yaml
title: "Table 3, Figure 4: depth on ogbn-arxiv"
datasets: [ogbn-arxiv] # the recipe gives it the public split, width 100 and 3000 epochs
models: [gcn, pairnorm, dropedge, gcnii, dgn, contranorm, geargnn]
layers: [2, 10, 20]
diagnostics: true

quick: # the same table on Cora
  models: [gcn, geargnn]
  layers: [2, 10]
smoke: # a ContraNorm layer costs the square of the number of nodes
  exclude: [{model: contranorm}]

tables:
  table-3: {title: "Table 3: test accuracy by depth", rows: [dataset, model], columns: layers}
figures:
  figure-4: {title: "Figure 4: non-zero singular values by depth", x: layers, value: numerical_rank}

reference: {file: published.csv, source: Table 3}
claims:
  - says: On ogbn-arxiv GearGNN beats every baseline at every depth
    better: geargnn
    than: [gcn, pairnorm, dropedge, gcnii, dgn, contranorm]
    where: {dataset: ogbn-arxiv}
    margin: 0
  - says: On ogbn-arxiv GearGNN is better at 20 layers than at 2
    better: {layers: 20}
    than: {layers: 2}
    where: {dataset: ogbn-arxiv, model: geargnn}
    margin: 0
