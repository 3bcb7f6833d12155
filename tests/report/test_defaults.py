from gearflow.report.defaults import remarks


def test_the_columns_that_seeds_left_out_are_named(evidence_of):
    def score(run):
        return {"left_out": "refund, closed" if run.dataset == "cora" and run.seed < 2 else None}

    (remark,) = remarks(evidence_of("datasets: [cora, digits]\nmodels: [gcn, mlp]\nseeds: 3", score))
    assert remark.startswith("On cora, left out as near-copies of the label: refund, closed (2 of 3 seeds). ")
