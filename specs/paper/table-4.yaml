extends: _protocol.yaml
title: "Table 4: does every part of GearGNN help?"
datasets: [cora, citeseer, pubmed, reddit-small, ogbn-arxiv]
models: [gcn-resnet, geargnn-d, geargnn-t, geargnn-jk, geargnn]
layers: {by_dataset: {ogbn-arxiv: 20, default: 64}}
epochs: 3000
seeds: 10

quick:
  layers: 16
  epochs: 1500

tables:
  table-4:
    title: "Table 4: ablation"
    rows: model
    columns: [dataset, layers]
    note: geargnn-d has no decay, geargnn-t no contrastive loss, and geargnn-jk jumping knowledge for the residual.
figures:
  ablation: {kind: bars, title: Ablation, panels: [dataset, layers]}

reference: {file: published.csv, source: Table 4}
claims:
  - {says: The contrastive loss helps, better: geargnn, than: geargnn-t, by: published}
  - {says: The decay of the layer weights helps, better: geargnn, than: geargnn-d, by: published}
  - {says: GearGNN's residual beats jumping knowledge, better: geargnn, than: geargnn-jk, by: published}
  - {says: GearGNN beats GCN with plain residuals, better: geargnn, than: gcn-resnet, by: published}
