# Runs go into a store that Snakemake does not own: it would delete a failed job's finished runs, and take seconds to
# check ten thousand. A job trains a bundle of missing runs and declares one receipt.


rule train:
    input:
        pipeline.before_job,
    output:
        touch(f"{RECEIPTS}/train/{{job}}.done"),
    priority: pipeline.priority
    threads: pipeline.threads
    resources:
        mem_mb=pipeline.mem_mb,
        runtime=pipeline.runtime,
        gpu=pipeline.gpu,
    shell:
        "{JOB} train {wildcards.job:q}"


rule diagnose:
    input:
        pipeline.before_job,
    output:
        touch(f"{RECEIPTS}/diagnose/{{job}}.done"),
    resources:
        mem_mb=pipeline.mem_mb,
        runtime=pipeline.runtime,
    shell:
        "{JOB} diagnose {wildcards.job:q}"
