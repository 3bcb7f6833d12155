rule collect:
    localrule: True
    input:
        pipeline.before_tables,
    output:
        multiext(f"{RESULTS}/{{name}}/", *pipeline.tables),
        touch(f"{RECEIPTS}/collect/{{name}}.done"),
    shell:
        "{JOB} collect {wildcards.name:q}"


rule report:
    localrule: True
    input:
        f"{RESULTS}/{{name}}/summary.parquet",
    output:
        multiext(f"{RESULTS}/{{name}}/", "report.html", "table.md", "table.tex"),
        touch(f"{RECEIPTS}/report/{{name}}.done"),
    shell:
        "{JOB} report {wildcards.name:q}"


rule overview:
    localrule: True
    input:
        pipeline.before_overview,
    output:
        str(OVERVIEW),
        touch(f"{RECEIPTS}/overview/paper.done"),
    shell:
        "{JOB} overview paper"


ruleorder: overview > report
