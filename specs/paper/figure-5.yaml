extends: _protocol.yaml
title: "Figure 5: other backbones"
datasets: [cora, citeseer, pubmed, reddit-small]
models:
  - {name: plain, use: gcn, backbone: [gcn, gat, sage]}
  - {name: geargnn, use: geargnn, backbone: [gcn, gat, sage]}
layers: 60 # as in the text; the caption says 64

quick:
  layers: 16

tables:
  backbones: {title: Test accuracy by backbone, rows: [dataset, layers, model], columns: backbone}
figures:
  figure-5: {kind: bars, title: "Figure 5: backbones with and without GearGNN", x: backbone, panels: [dataset, layers]}

claims:
  - says: At 60 layers GearGNN lifts GAT and GraphSAGE by more than 40 points
    better: geargnn
    than: plain
    where: {backbone: [gat, sage], layers: 60}
    margin: 0.4
  - {says: GearGNN lifts every deep backbone, better: geargnn, than: plain, margin: 0}
