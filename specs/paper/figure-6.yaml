extends: _protocol.yaml
title: "Figure 6: the decay λ"
datasets: [cora, citeseer, pubmed, reddit-small]
models: [geargnn]
layers: 60
epochs: 3000
decay: [5, 10, 18, 20, 40, 60] # the text gives only the best: 20, 10, 18 and 20

quick:
  layers: 16
  epochs: 1500
  decay: [5, 20, 60]
smoke:
  decay: [5, 20, 60]

tables:
  decay: {title: Test accuracy by λ, rows: [model, decay], columns: [dataset, layers]}
figures:
  figure-6: {title: "Figure 6: test accuracy by λ", x: decay, panels: [dataset, layers]}

claims:
  - says: The best λ is within 5 of the diameter
    best: decay
    near: diameter
    where: {dataset: [cora, pubmed, reddit-small]} # the paper excepts CiteSeer, with its 438 components
    margin: 5
  - {says: On CiteSeer the best λ is within 5 of 10, best: decay, near: 10, where: {dataset: citeseer}, margin: 5}
