"""Time gearflow beside PyTorch Geometric, in one run, and print Markdown tables of ratios and peak memory."""

import argparse
from pathlib import Path
from statistics import geometric_mean

from benchmarks import timing
from benchmarks.cases import SUITES, Case
from benchmarks.isolation import isolated

COLUMNS = ("graph", "model", "layers", "width", "gearflow ms", "MB", "PyG ms", "PyG MB", "ratio", "dense products ms")


def measure(case: Case, device: str, baseline: Path | None, with_floor: bool) -> float | None:
    own, memory = isolated(timing.gearflow_ms, case, device)
    cells = [case.graph, case.model, case.layers, case.width, f"{own:.1f}", f"{memory:.0f}", "", "", "", ""]
    ratio = None
    if baseline:
        layouts = timing.layouts(case, timing.import_baseline(baseline))
        stock, stock_memory = min(isolated(timing.baseline_ms, case, device, baseline, layout) for layout in layouts)
        ratio = stock / own
        cells[6:9] = f"{stock:.1f}", f"{stock_memory:.0f}", f"{ratio:.1f}"
    if with_floor:
        cells[9] = f"{isolated(timing.dense_products_ms, case)[0]:.1f}"
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--baseline", type=Path, help="the PyG baseline script; without it, gearflow is timed alone")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--graphs", nargs="+", help="only these graphs")
    parser.add_argument("--models", nargs="+", help="only these models")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    if options.baseline and not options.baseline.is_file():
        parser.error(f"there is no file {options.baseline}")

    for suite in options.suites:
        cases = [case for case in SUITES[suite] if case.graph in (options.graphs or [case.graph])]
        cases = [case for case in cases if case.model in (options.models or [case.model])]
        print(f"\n## {suite}\n\n|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
        with_floor = suite != "parts" and options.device == "cpu"
        ratios = {case: measure(case, options.device, options.baseline, with_floor) for case in cases}
        if options.baseline and ratios:
            print(f"\nGeometric mean {geometric_mean(ratios.values()):.1f}, lowest {min(ratios.values()):.1f}.")
            for depth in sorted({case.layers for case in cases}):
                at_depth = [ratio for case, ratio in ratios.items() if case.layers == depth]
                print(f"At {depth} layers: {geometric_mean(at_depth):.1f}.")


if __name__ == "__main__":
    main()
