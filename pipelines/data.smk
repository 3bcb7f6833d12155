# A graph's files are named after its content, so an existing one is never out of date: hence `ancient`.


rule download:
    localrule: True  # a cluster's nodes often have no network
    output:
        touch(f"{DOWNLOADS}/{{dataset}}.done"),
    shell:
        "{JOB} download {wildcards.dataset:q}"


rule prepare:
    input:
        ancient(pipeline.downloads),
    output:
        f"{PREPARED}/{{graph,[0-9a-f]+}}.npz",
    resources:
        mem_mb=pipeline.graph_mem_mb,
        runtime=60,
    shell:
        "{JOB} prepare {wildcards.graph}"


rule statistics:
    input:
        ancient(rules.prepare.output),
    output:
        f"{PREPARED}/{{graph,[0-9a-f]+}}.{{code}}.json",
    resources:
        mem_mb=pipeline.graph_mem_mb,
        runtime=60,
    shell:
        "{JOB} statistics {wildcards.graph}"


rule split_and_mask:
    input:
        pipeline.before_job,
    output:
        touch(f"{RECEIPTS}/split/{{job}}.done"),
    resources:
        mem_mb=pipeline.graph_mem_mb,
        runtime=240,
    shell:
        "{JOB} split {wildcards.job:q}"
