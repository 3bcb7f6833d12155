"""The seam between an op and its kernels: which it takes, how they are called, and how they join autograd."""
