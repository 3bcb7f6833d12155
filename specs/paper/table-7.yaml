extends: _protocol.yaml
title: "Table 7: against RevGCN and EGNN"
datasets: [cora, citeseer, pubmed, reddit-small, ogbn-arxiv]
models: [revgcn, egnn, geargnn]
layers: {by_dataset: {ogbn-arxiv: 10, default: 60}}

quick:
  layers: 16

tables:
  table-7: {title: "Table 7: two more deep baselines", rows: model, columns: [dataset, layers]}
figures: {}

reference: {file: published.csv, source: Table 7}
claims:
  - {says: GearGNN beats RevGCN and EGNN, better: geargnn, than: [revgcn, egnn], by: published}
