extends: _protocol.yaml
title: "Figure 7: the weight of each layer"
datasets: [cora]
models: [gcn-resnet, geargnn-d, geargnn-s, geargnn]
layers: 60
epochs: 3000
diagnostics: true

quick:
  layers: 16
  epochs: 1500

tables:
  weighting: {title: Test accuracy by weighting, columns: layers}
figures:
  figure-7: {kind: layer-weights, title: "Figure 7: the weight of each layer"}
  influence:
    kind: influence
    note: Not in the paper. It measures the "shading neighbours" effect that Figure 7 is meant to show.

claims:
  - {says: The similarity in the layer weight helps, better: geargnn, than: geargnn-s, margin: 0}
