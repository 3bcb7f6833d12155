# Handwritten digits, each joined to the images most like it. Only 3% have labels. Needs no download.
title: Does depth help when features are missing?
datasets: [digits]
models: [gcn, geargnn]

layers: [2, 16]     # a list runs every value
missing: [0, 0.9]   # the share of pixels to hide
seeds: 5            # each seed draws its own split, mask and initial weights
split: {train: 0.03, validation: 0.10}
epochs: 200
