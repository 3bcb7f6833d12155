import math

import pytest
from matplotlib.colors import to_hex
from matplotlib.image import imread

from gearflow.report.figures.planning import MOST_PANELS, plan_figure
from gearflow.report.render.drawing import build_figure, draw

DEPTHS = "datasets: [cora]\nmodels: [gcn, geargnn]\nseeds: 3\nlayers: [8, 2, 4]\ndiagnostics: true\n"


def score(run):
    return 0.9 - run.options["layers"] / 100 + 0.01 * run.seed


def test_a_line_draws_the_means_in_percent_in_the_order_of_x(evidence_of):
    plot = plan_figure(evidence_of(DEPTHS, score), "f", {"kind": "line", "x": "layers"})
    assert plot.panels[0].series[0].spread == pytest.approx([1, 1, 1])
    figure = build_figure(plot)
    line = next(line for line in figure.axes[0].lines if line.get_marker() == "o")
    assert line.get_xydata().ravel() == pytest.approx([2, 89, 4, 87, 8, 83])
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["gcn", "geargnn"]


def test_what_is_not_placed_gets_a_panel_or_a_colour(evidence_of):
    evidence = evidence_of(DEPTHS + "missing: [0, 0.5]\ndecay: [5, 20]", score)
    panels = plan_figure(evidence, "f", {"kind": "line", "x": "layers"}).panels
    assert [panel.title for panel in panels] == ["cora, 0% missing", "cora, 50% missing"]
    assert [series.label for series in panels[1].series] == ["gcn", "geargnn, decay 5", "geargnn, decay 20"]


def test_a_model_without_the_option_is_a_level(evidence_of):
    evidence = evidence_of(DEPTHS + "decay: [5, 20]", score)
    (panel,) = plan_figure(evidence, "f", {"kind": "line", "x": "decay", "where": {"layers": [4]}}).panels
    assert [(series.label, series.kind) for series in panel.series] == [("gcn", "level"), ("geargnn", "plain")]


@pytest.mark.parametrize(
    ("values", "positions", "log"),
    [
        ("[0.1, 0.2, 0.4]", [0.1, 0.2, 0.4], False),
        ("[0.001, 0.01, 1]", [0.001, 0.01, 1], True),
        ("[0, 0.001, 0.01, 1]", [0, 1, 2, 3], False),
    ],
)
def test_the_axis_suits_the_values(evidence_of, values, positions, log):
    evidence = evidence_of(f"datasets: [cora]\nmodels: [gcn]\nseeds: 1\nweight_decay: {values}", score)
    plot = plan_figure(evidence, "f", {"kind": "line", "x": "weight_decay"})
    assert (list(plot.ticks), plot.log_x) == (positions, log)


def test_a_cell_that_was_not_run_is_not_a_zero(evidence_of):
    spec = DEPTHS.replace("[cora]", "[cora, pubmed]")
    evidence = evidence_of(spec, lambda run: "failed" if run.model == "gcn" else 0.5, unavailable={"pubmed": "offline"})
    plot = plan_figure(evidence, "f", {"kind": "bars", "where": {"layers": [2]}})
    assert math.isnan(plot.panels[0].series[0].y[0])
    assert [[text.get_text() for text in axes.texts] for axes in build_figure(plot).axes] == [
        ["not run", "50.0"],
        ["not run"],
    ]
    assert "no luck" in plot.notes[1]
    assert "offline" in plot.notes[2]


@pytest.mark.parametrize(
    ("declared", "x", "y"),
    [
        ({"kind": "spectrum"}, [1, 2, 3], [2, 0.01, 1e-20]),
        ({"kind": "layer-weights"}, [1, 3], [2, 2 / 3]),
        ({"kind": "by-layer", "value": "numerical_rank"}, [1, 2, 3], [99, 98, 97]),
        ({"kind": "influence"}, [0, 1, 2], [0.5, 1.25 / 3, 0.25 / 3]),
        ({"kind": "curves"}, [1, 2], [2, 1]),
        ({"kind": "line", "x": "layers", "value": "numerical_rank"}, [4], [97]),
    ],
)
def test_diagnostics_and_curves_are_pooled_over_seeds(evidence_of, declared, x, y):
    series = plan_figure(evidence_of(DEPTHS, score), "f", {**declared, "where": {"layers": [4]}}).panels[0].series[0]
    assert (series.x, series.y) == (x, pytest.approx(y, abs=0))


def test_training_nodes_are_stars(evidence_of):
    evidence = evidence_of("datasets: [circles, cora]\nmodels: [gcn]\nseeds: 1", score)
    (panel,) = plan_figure(evidence, "f", {"kind": "node-scatter"}).panels
    assert [(series.label, series.kind, series.x) for series in panel.series] == [
        ("a", "plain", [2, 4]),
        ("b", "plain", [3]),
        ("a", "stars", [0]),
        ("b", "stars", [1]),
    ]


def test_panels_past_the_limit_are_announced_and_kept_in_the_data(evidence_of):
    evidence = evidence_of(f"datasets: [cora]\nmodels: [gcn]\nseeds: 1\nmissing: {[i / 20 for i in range(15)]}", score)
    plot = plan_figure(evidence, "f", {"kind": "bars"})
    assert (len(plot.panels), len(plot.records)) == (MOST_PANELS, 15)
    assert "12 of 15 panels" in plot.notes[-1]


def test_the_line_of_every_fill_starts_where_nothing_is_missing(evidence_of):
    evidence = evidence_of("datasets: [cora]\nmodels: [gcn]\nmissing: [0, 0.5]\nfill: [zero, mean]", score)
    (panel,) = plan_figure(evidence, "f", {"kind": "line", "x": "missing"}).panels
    assert {series.label: series.x for series in panel.series} == {
        "gcn, fill zero": [0, 0.5],
        "gcn, fill mean": [0, 0.5],
    }


def test_an_option_that_one_model_varies_names_its_bars(evidence_of):
    evidence = evidence_of("datasets: [cora]\nmodels: [gat, {use: gcn, norm: [batch, layer]}]", score)
    plot = plan_figure(evidence, "f", {"kind": "bars"})
    assert list(plot.ticks.values()) == ["gat", "gcn, norm batch", "gcn, norm layer"]
    assert len(plot.panels[0].series) == 1


def test_a_panel_of_bars_shows_only_its_own_models(evidence_of):
    spec = "datasets: [cora, pubmed]\nmodels: [gcn, gat, sage]\nexclude: [{model: gat, dataset: pubmed}]"
    evidence = evidence_of(spec, lambda run: {"gcn": 0.5, "gat": 0.6, "sage": 0.7}[run.model])
    axes = build_figure(plan_figure(evidence, "f", {"kind": "bars", "panels": ["dataset"]})).axes[1]
    assert {tick.get_text(): tick.get_position()[0] for tick in axes.get_xticklabels()} == {"gcn": 0, "sage": 1}
    assert [(round(bar.get_center()[0], 6), round(bar.get_height())) for bar in axes.patches] == [(0, 50), (1, 70)]


def test_a_model_keeps_its_colour_where_another_has_nothing_to_draw(evidence_of):
    evidence = evidence_of(DEPTHS, lambda run: "failed" if run.model == "gcn" else 0.5)
    declarations = [{"kind": "line", "x": "layers"}, {"kind": "spectrum", "where": {"layers": [4]}}]
    legends = [build_figure(plan_figure(evidence, "f", declared)).legends[0] for declared in declarations]
    assert [[text.get_text() for text in legend.get_texts()] for legend in legends] == [
        ["gcn (not run)", "geargnn"],
        ["geargnn"],
    ]
    assert len({legend.legend_handles[-1].get_color() for legend in legends}) == 1


def figures_of(evidence):
    declared = evidence.study["report"]["figures"]
    return [build_figure(plan_figure(evidence, name, entry)) for name, entry in declared.items()]


def test_a_figure_takes_its_size_labels_scales_and_limits(evidence_of):
    keys = "size: [3in, 2in], x_label: L, y_label: $5, x_scale: log, y_scale: log, x_limits: [1, 16], y_limits: [50, ~]"
    (figure,) = figures_of(evidence_of(DEPTHS + f"figures: {{f: {{x: layers, show_title: false, {keys}}}}}", score))
    (axes,) = figure.axes
    assert (list(figure.get_size_inches()), figure.get_suptitle()) == (pytest.approx([3, 2]), "")
    assert (axes.get_xlabel(), axes.get_ylabel(), axes.get_xscale(), axes.get_yscale()) == ("L", r"\$5", "log", "log")
    assert (axes.get_xlim(), axes.get_ylim()[0]) == ((1, 16), 50)
    assert 90 < axes.get_ylim()[1] < 100


def test_a_figure_with_no_room_for_its_panels_is_drawn_larger(evidence_of, tmp_path):
    plot = plan_figure(evidence_of(DEPTHS, score), "f", {"kind": "bars", "panels": ["layers"], "size": [86, 86]})
    png, _ = draw(plot, tmp_path)
    assert imread(png).shape[1] > 800


def test_the_mark_of_a_smoke_test_cannot_be_hidden(evidence_of):
    evidence = evidence_of(DEPTHS + "report_style: {show_title: false}", score, scale="smoke")
    assert plan_figure(evidence, "f", {"kind": "bars"}).frame.show_title


def test_a_model_has_one_colour_in_every_figure_whatever_their_order(evidence_of):
    spec = """
datasets: [cora]
models: [gcn, gat, sage]
layers: [2, 4]
report_style: {colours: {sage: blue}}
figures:
  all: {x: layers}
  some: {x: layers, order: [sage], where: {model: [gat, sage]}}
  bars: {kind: bars, order: [sage], where: {layers: 2}}
"""
    *lines, bars = figures_of(evidence_of(spec, score))
    legends = [zip(figure.legends[0].get_texts(), figure.legends[0].legend_handles, strict=True) for figure in lines]
    assert [[(text.get_text(), handle.get_color()) for text, handle in legend] for legend in legends] == [
        [("gcn", "#D55E00"), ("gat", "#009E73"), ("sage", "#0072B2")],
        [("sage", "#0072B2"), ("gat", "#009E73")],
    ]
    assert [to_hex(bar.get_facecolor()) for bar in bars.axes[0].patches] == ["#0072b2", "#d55e00", "#009e73"]


def test_only_a_name_given_as_latex_is_drawn_as_a_formula(evidence_of):
    names = "display_names: {gcn: '$a$', geargnn: {latex: '$a$'}}\nfigures: {f: {x: layers}}"
    (figure,) = figures_of(evidence_of(DEPTHS + names, score))
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [r"\$a\$", "$a$"]


@pytest.mark.parametrize("declared", [{"kind": "line", "x": "layers"}, {"kind": "bars"}])
@pytest.mark.parametrize(("seeds", "explained"), [(3, False), (2, True), (0, False)])
def test_the_image_itself_explains_its_hollow_marks(evidence_of, declared, seeds, explained):
    evidence = evidence_of(DEPTHS, lambda run: score(run) if run.model == "gcn" or run.seed < seeds else None)
    (legend,) = build_figure(plan_figure(evidence, "f", declared)).legends
    assert ("hollow: incomplete" in [text.get_text() for text in legend.get_texts()]) == explained
