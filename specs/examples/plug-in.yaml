# Your own code beside the built-in models. Editing my_models.py retrains only the runs that use it.
title: How do my own models compare?
datasets: [digits]

models:
  - gcn
  - use: my_models.py:HopMixer  # a whole model; the path counts from this file
    hops: [1, 4]  # any parameter of its constructor is an option
  - {name: geargnn with my layer, use: geargnn, layers: 8, backbone: "my_models.py:DifferenceConv"}
  - {name: chebyshev, use: gcn, backbone: ChebConv, K: 3}  # any graph layer of PyG

split: {train: 0.03, validation: 0.10}
seeds: 3
epochs: 200
