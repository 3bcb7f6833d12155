extends: _protocol.yaml
title: "Table 3, Figure 4: depth on ogbn-arxiv"
datasets: [ogbn-arxiv] # the recipe gives it the public split, width 100 and 3000 epochs
models: [gcn, {use: pairnorm, norm: pairnorm-si}, dropedge, gcnii, dgn, geargnn]
layers: [2, 10, 20]
diagnostics: true

quick: # the same table on Cora
  models: [gcn, geargnn]
  layers: [2, 10]
smoke:
  layers: [2, 4]

tables:
  table-3:
    title: "Table 3: test accuracy by depth"
    rows: [dataset, model]
    columns: layers
    note: The paper's ContraNorm row is left out. Each of its layers compares all pairs of ogbn-arxiv's 169,343 nodes.
figures:
  figure-4: {title: "Figure 4: non-zero singular values by depth", x: layers, value: numerical_rank}

reference: {file: published.csv, source: Table 3}
claims:
  - says: On ogbn-arxiv GearGNN beats the other five models at every depth
    better: geargnn
    than: [gcn, pairnorm, dropedge, gcnii, dgn]
    where: {dataset: ogbn-arxiv}
    by: published
  - says: On ogbn-arxiv GearGNN is better at 20 layers than at 2
    better: {layers: 20}
    than: {layers: 2}
    where: {dataset: ogbn-arxiv, model: geargnn}
    by: published
