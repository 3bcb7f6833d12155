# HumLoc (Zhao, Dong, Hanjalic and Khosla, TMLR 2023): the places in a cell where each of 3,106 proteins is found.
# Put the files of data/HumanGo in github.com/Tianqi-py/MLGNC beside this spec. docs/targets.md has the results.
# Its split is a pickle, which gearflow does not open. This writes it as JSON:
#   python -c "import json, torch; print(json.dumps({k: v.tolist() for k, v in torch.load('split.pt', weights_only=True).items()}))" > split.json
title: Where in the cell is a protein?
datasets:
  - name: humloc
    edges: edge_list.csv
    source: prot1
    target: prot2
    nodes: labels.csv
    label_type: multi
    features: features.csv
    folds: split.json
models: [gcn, sage, mlp, boosting, label-propagation, {use: label-propagation, name: neighbours, layers: 1}]
seeds: 5
