extends: _protocol.yaml
title: "Figure 3: two circles"
datasets: [circles]
split: {train: 0.01, validation: 0.09}
models:
  - {name: shallow, use: gcn, backbone: [gcn, gat, sage], layers: 2}
  - {name: geargnn, use: geargnn, backbone: [gcn, gat, sage], layers: 60} # no depth is given; Figure 5 has 60

quick:
  datasets: [circles]
  models:
    - {name: shallow, use: gcn, backbone: [gcn, sage], layers: 2}
    - {name: geargnn, use: geargnn, backbone: [gcn, sage], layers: 16}

tables:
  circles: {title: Test accuracy on two circles, rows: [model, layers], columns: backbone}
figures:
  figure-3a: {kind: node-scatter, title: "Figure 3a: two circles"}
  figure-3b: {kind: bars, title: "Figure 3b: shallow and deep", x: backbone, series: [model, layers]}

claims:
  - says: On two circles, deep GearGNN is more than 11 points above its shallow backbone
    better: geargnn
    than: shallow
    margin: 0.11
