# snakemake --profile profiles/slurm all
# Needs the `slurm` extra. gearflow asks for each job's threads, memory and time itself.
executor: slurm
jobs: 100
local-cores: 2 # downloads, tables and reports stay on the login node
latency-wait: 60
scheduler: greedy

# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
#   gpu_model: a100 # only for the jobs that ask for a GPU

# Give every training job a GPU, which `device: auto` then uses:
# set-resources:
#   gearflow_train:
#     gpu: 1
