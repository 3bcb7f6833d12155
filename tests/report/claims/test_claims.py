import pytest

from gearflow.report.claims.verdicts import judge

WOBBLE = [0.002, -0.001, 0.001, -0.002, 0.000]
PAIR = "datasets: [cora, citeseer]\nmodels: [gcn, geargnn]\nseeds: 5\nlayers: [2, 64]\n"


@pytest.fixture
def judged(evidence_of):
    def judged(spec, claim, score, **options):
        evidence = evidence_of(f"{spec}\nclaims: [{{says: it, {claim}}}]", score, **options)
        return judge(evidence, evidence.study["report"]["claims"][0])

    return judged


def leads_when_deep(run):
    """geargnn is 5 points ahead at 64 layers, and a point behind at 2."""
    lead = (0.05 if run.options["layers"] == 64 else -0.01) + WOBBLE[run.seed]
    return 0.7 + 0.03 * run.seed + (lead if run.model == "geargnn" else 0)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("better: geargnn, than: gcn, where: {layers: 64}, margin: 0.04", "holds"),
        ("better: geargnn, than: gcn, where: {layers: 64}, margin: 0.049", "inconclusive"),
        ("better: geargnn, than: gcn, where: {layers: 64}, margin: 0.06", "contradicted"),
        ("better: gcn, than: geargnn, where: {layers: 64}, margin: 0", "contradicted"),
        ("better: geargnn, than: gcn, margin: 0", "contradicted"),
        ("better: geargnn, than: gcn, margin: -0.02", "holds"),
        ("better: {layers: 64}, than: {layers: 2}, where: {model: geargnn}, margin: 0.05", "holds"),
        ("better: {layers: 64}, than: {layers: 2}, where: {model: gcn}, margin: 0", "no real difference"),
    ],
)
def test_a_lead_is_judged_against_its_margin(judged, claim, verdict):
    assert judged(PAIR, claim, leads_when_deep).verdict == verdict


def test_cells_are_paired_on_what_the_claim_leaves_unsaid(judged):
    findings = judged(PAIR, "better: geargnn, than: gcn, margin: 0", leads_when_deep).findings
    assert [(f.case.subject, f.case.name, round(f.interval.mean, 6)) for f in findings] == [
        (dataset, f"{layers} layers: geargnn against gcn", lead)
        for dataset in ("cora", "citeseer")
        for layers, lead in ((2, -0.01), (64, 0.05))
    ]
    # The standard error is 0.000707. t(0.975, 4) = 2.7764, and for four cases t(1 − 0.05 / 8, 4) = 4.3147.
    ends = findings[1].interval.low - 0.05, findings[1].interval.high - 0.05
    assert ends == pytest.approx((-2.7764 * 0.000707, 4.3147 * 0.000707), rel=1e-3)


def test_a_model_with_one_depth_meets_every_depth_of_the_other(judged):
    spec = "datasets: [cora]\nseeds: 5\nmodels: [{use: gcn, layers: 3}, {use: geargnn, layers: [2, 64]}]"
    findings = judged(spec, "better: geargnn, than: gcn, margin: 0", leads_when_deep).findings
    assert [finding.verdict for finding in findings] == ["contradicted", "holds"]


DEEP = "better: geargnn, than: gcn, where: {layers: 64}, margin: 0"


def test_a_claim_that_holds_on_part_of_what_it_covers_says_so(judged):
    judgement = judged(PAIR, DEEP, leads_when_deep, unavailable={"citeseer": "no network"})
    assert (judgement.verdict, judgement.detail) == ("holds where run", "holds for cora; not run for citeseer")
    both = "better: geargnn, than: gcn, where: {layers: [2, 64]}, margin: 0"
    judgement = judged(PAIR + "quick: {layers: 64}", both, leads_when_deep, scale="quick")
    assert (judgement.verdict, judgement.detail) == (
        "holds where run",
        "holds for cora, citeseer; not run for 2 layers",
    )


def test_what_was_not_run_says_why(judged):
    judgement = judged(PAIR, DEEP, leads_when_deep, unavailable=dict.fromkeys(["cora", "citeseer"], "no network"))
    assert (judgement.verdict, judgement.detail) == ("not run", "no network")
    assert judged(PAIR + "quick: {layers: 2}", DEEP, leads_when_deep, scale="quick").verdict == "not run"


def test_a_smoke_test_judges_nothing(judged):
    judgement = judged(PAIR, DEEP.replace("margin: 0", "margin: -0.5"), leads_when_deep, scale="smoke")
    assert judgement.verdict == "not run"
    assert "smoke" in judgement.detail


def test_surviving_seeds_do_not_settle_a_claim(judged):
    judgement = judged(PAIR, DEEP, lambda run: "diverged" if run.seed == 0 else leads_when_deep(run))
    assert (judgement.verdict, judgement.detail) == ("inconclusive", "1 of 5 seeds diverged")


def test_a_shorter_time_is_better(judged):
    def score(run):
        return {"timed_alone": True, "train_seconds": (10 if run.model == "gcn" else 20) + WOBBLE[run.seed]}

    assert judged(PAIR, "better: gcn, than: geargnn, value: train_seconds, margin: 9", score).verdict == "holds"


def peaks_at(option, peak):
    """Validation is best at `peak(run)`. The test score says the opposite, and must be ignored."""

    def score(run):
        miss = abs(run.options[option] - peak(run)) / 100
        return {"val_accuracy": 0.9 - miss, "test_accuracy": 0.1 + miss}

    return score


@pytest.mark.parametrize("values", ["[2, 10, 20, 36]", "{tune: [2, 10, 20, 36]}"])
@pytest.mark.parametrize(
    ("peaks", "verdict"),
    [
        ([20] * 5, "holds"),
        ([36] * 5, "contradicted"),
        ([2, 36, 2, 36, 2], "contradicted"),
        ([20, 20, 10, 20, 36], "inconclusive"),
    ],
)
def test_the_best_value_is_each_seeds_by_validation(judged, values, peaks, verdict):
    spec = f"datasets: [cora]\nmodels: [gcn, geargnn]\nseeds: 5\ndecay: {values}"
    score = peaks_at("decay", lambda run: peaks[run.seed])
    claim = "best: decay, near: diameter, margin: 5"
    assert judged(spec, claim, lambda run: score(run) if run.model == "geargnn" else 0.5).verdict == verdict


@pytest.mark.parametrize(
    ("settings", "options", "reason"),
    [
        ("seeds: 5\ndecay: [18, 20]", {}, "inside and outside"),
        ("seeds: 3\ndecay: [2, 20]", {}, "5 seeds"),
        ("seeds: 5\ndecay: [2, 20]", {"diameter": (19, 38)}, "bounds"),
    ],
)
def test_a_test_that_could_not_fail_is_inconclusive(judged, settings, options, reason):
    spec, claim = f"datasets: [cora]\nmodels: [geargnn]\n{settings}", "best: decay, near: diameter, margin: 5"
    judgement = judged(spec, claim, peaks_at("decay", lambda run: 20), **options)
    assert judgement.verdict == "inconclusive"
    assert reason in judgement.detail


def test_a_lone_finished_candidate_is_no_best_value(judged):
    spec, claim = "datasets: [cora]\nmodels: [geargnn]\nseeds: 5\ndecay: [2, 20]", "best: decay, near: 19, margin: 5"
    (finding,) = judged(spec, claim, lambda run: 0.8 if run.options["decay"] == 20 else None).findings
    assert (finding.verdict, finding.interval) == ("not run", None)


@pytest.mark.parametrize(("slope", "verdict"), [(16, "holds"), (0, "no real difference"), (-8, "contradicted")])
def test_growth_of_the_best_value(judged, slope, verdict):
    spec = "datasets: [cora]\nmodels: [gcn]\nseeds: 5\nmissing: [0.5, 0, 0.25]\nlayers: {tune: [2, 8, 16]}"
    score = peaks_at("layers", lambda run: 8 + slope * run.options["missing"])
    judgement = judged(spec, "best: layers, grows_with: missing, margin: 0", score)
    assert judgement.verdict == verdict
    assert judgement.findings[0].case.name == "gcn: 0% missing to 50% missing"


@pytest.mark.parametrize(
    ("size", "verdicts"),
    [
        ("by: 0.05", ("holds", "holds", "holds")),
        ("by: 0.02", ("holds", "holds", "holds")),
        ("by: 0.05, within: 0.001", ("inconclusive", "holds", "inconclusive")),
        ("by: 0.07", ("contradicted", "holds", "contradicted")),
        ("margin: 0.07", ("contradicted", "holds", "contradicted")),
        ("margin: 0", ("holds", "holds", None)),
    ],
)
def test_direction_and_size_are_judged_apart(judged, size, verdicts):
    judgement = judged(PAIR, DEEP.replace("margin: 0", size), leads_when_deep)
    assert (judgement.verdict, judgement.direction, judgement.size) == verdicts


def test_a_size_can_be_the_gap_between_published_values_of_this_protocol(judged, tmp_path):
    rows = ["cora,gcn,public,0.7", "cora,geargnn,public,0.79", "citeseer,gcn,,0.6", "citeseer,geargnn,other,0.65"]
    (tmp_path / "paper.csv").write_text("\n".join(["dataset,model,split,mean", *rows]))
    judgement = judged(PAIR + "reference: paper.csv", DEEP.replace("margin: 0", "by: published"), leads_when_deep)
    assert [finding.case.size for finding in judgement.findings] == [pytest.approx(0.09), None]
    assert judgement.detail == "Direction: holds for cora, citeseer. Size: contradicted for cora; not run for citeseer"


@pytest.mark.parametrize(("within", "verdict"), [("", "no real difference"), (", within: 0.001", "inconclusive")])
def test_a_tie_is_no_real_difference_only_if_the_interval_is_inside_the_margin(judged, within, verdict):
    assert judged(PAIR, DEEP + within, lambda run: 0.7 + WOBBLE[run.seed] * (run.model == "gcn")).verdict == verdict


@pytest.mark.parametrize(("gap", "verdict"), [(0.005, "holds"), (0.05, "contradicted"), (-0.05, "contradicted")])
def test_two_models_are_alike_if_neither_loses_by_the_margin(judged, gap, verdict):
    claim = "better: [gcn, geargnn], than: [gcn, geargnn], margin: -0.01"
    assert judged(PAIR, claim, lambda run: 0.7 + (gap + WOBBLE[run.seed]) * (run.model == "gcn")).verdict == verdict


def test_a_partly_run_claim_names_what_it_lacks(judged):
    def score(run):
        return leads_when_deep(run) if run.options["layers"] == 64 and run.dataset == "cora" else None

    judgement = judged(PAIR, "better: geargnn, than: gcn", score)
    assert judgement.verdict == "holds where run"
    assert judgement.detail.endswith("not run for citeseer. No result on cora for 1 of 2 cases (2 layers)")


@pytest.mark.parametrize("end", ["diverged", "failed"])
def test_a_case_that_broke_was_run(judged, end):
    judgement = judged(PAIR, DEEP, lambda run: end if run.dataset == "cora" else leads_when_deep(run))
    assert judgement.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("seconds", "verdict", "bend"),
    [(lambda x: 9 + 2 * x, "holds", 0), (lambda x: x**2, "contradicted", 800 / 3500 - 0.4)],
)
def test_a_line_is_told_from_a_curve(judged, seconds, verdict, bend):
    def score(run):
        return {"timed_alone": True, "train_seconds": seconds(run.options["layers"]) * (1 + WOBBLE[run.seed])}

    spec = "datasets: [cora]\nmodels: [gcn]\nseeds: 5\nlayers: [60, 10, 30]"
    judgement = judged(spec, "linear_in: layers, value: train_seconds, margin: 0.05", score)
    assert (judgement.verdict, judgement.findings[0].interval.mean) == (verdict, pytest.approx(bend))


def test_validate_says_how_many_seeds_the_present_claims_need(folder_of, tmp_path, monkeypatch, cli):
    spec = "datasets: [cora]\nmodels: [gcn, geargnn]\nseeds: 3\n"
    folder_of(spec, lambda run: 0.7 + (0.02 * run.seed - 0.005) * (run.model == "geargnn"))
    (tmp_path / "study.yaml").write_text(spec + "claims: [{says: It wins, better: geargnn, than: gcn, by: 0.2}]")
    monkeypatch.chdir(tmp_path)
    advice = "It wins: its direction needs about 16 seeds (likely verdict: holds); its size needs no more seeds."
    assert advice in cli("validate", "study.yaml")
    (tmp_path / "results/study/runs.parquet").write_text("")
    assert "is damaged" in cli("validate", "study.yaml")
