# Wikipedia's articles on chameleons (Rozemberczki, Allen and Sarkar, 2021), with their monthly traffic.
# Put the three chameleon files under input/ in github.com/benedekrozemberczki/MUSAE beside this spec.
# docs/targets.md has the results.
title: How much is an article read?
datasets:
  - {name: chameleon, edges: chameleon_edges.csv, nodes: chameleon_target.csv, features: chameleon.json, label_scale: log}
models: [gcn, sage, mlp, boosting, label-propagation, {use: label-propagation, name: neighbours, layers: 1}]
seeds: 5
