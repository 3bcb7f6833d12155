# The choices that the GearGNN paper leaves open, changed one at a time. Read only the validation scores.
title: The paper's open choices, on validation accuracy
datasets: [cora]
recipe: geargnn-paper
split: {train: 0.03, validation: 0.10, holdout: 0.4}
missing: [0, 0.75]
layers: 16
seeds: 2

models:
  - geargnn
  - {name: skip-on-every-layer, use: geargnn, skip_every: 1}
  - {name: skip-over-one-layer, use: geargnn, skip_every: 1, skip_span: 1}
  - {name: sum-over-pairs, use: geargnn, contrast_reduction: sum}
  - {name: sum-at-temperature-1, use: geargnn, contrast_reduction: sum, contrast_temperature: 1}
  - {name: temperature-0.1, use: geargnn, contrast_temperature: 0.1}
  - {name: glorot, use: geargnn, init: glorot}
  - {name: no-inner-dropout, use: geargnn, inner_dropout: 0}

tables:
  open-choices: {title: Validation accuracy, value: val_accuracy, rows: model, columns: missing}
figures: {}
