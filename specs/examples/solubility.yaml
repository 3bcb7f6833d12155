# About 2 minutes of one core. docs/whole-graphs.md has the results, and says where the file comes from.
title: Water solubility from a molecule's atoms and bonds
datasets:
  - {name: esol, graphs: delaney-processed.csv, smiles: smiles, label: measured log solubility in mols per litre}
split: {train: 0.8, validation: 0.1}
seeds: 5
models: [gin, mlp]
