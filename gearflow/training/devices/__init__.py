"""Finding GPUs, sharing them, and checking that a device computes what the plain definitions do on a CPU."""
