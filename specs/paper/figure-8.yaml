extends: _protocol.yaml
title: "Figure 8: the contrastive weight α"
datasets: [cora]
models: [geargnn]
layers: 60
epochs: 3000
contrast_weight: [0, 0.001, 0.03, 1] # those that the text names

quick:
  layers: 16
  epochs: 1500
  contrast_weight: [0, 0.03, 1]

tables:
  contrast-weight: {title: Test accuracy by α, rows: [model, contrast_weight], columns: [dataset, layers]}
figures:
  figure-8: {title: "Figure 8: test accuracy by α", x: contrast_weight, panels: [dataset, layers]}

claims:
  - says: α = 0.03 beats α = 0
    better: {contrast_weight: 0.03}
    than: {contrast_weight: 0}
    by: 0.0147 # the text's "1.8%" is relative, as it is where it describes this gap in Table 4
  - {says: α = 0.03 beats α = 1, better: {contrast_weight: 0.03}, than: {contrast_weight: 1}, margin: 0}
