"""Tables, figures and pages for people to read, made from a result folder and nothing else."""
