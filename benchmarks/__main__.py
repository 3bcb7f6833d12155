"""Time gearflow beside stock PyTorch Geometric and an expert's, and print Markdown tables of ratios and peak memory."""

import argparse
from pathlib import Path
from statistics import geometric_mean

from benchmarks import baseline, timing
from benchmarks.cases import SUITES, Case
from benchmarks.counterparts import PARTS
from benchmarks.isolation import isolated

COLUMNS = ("graph", "model", "layers", "width", "gearflow ms", "MB", "stock ms", "stock MB", "stock ratio")
COLUMNS += ("expert ms", "expert way", "expert ratio", "dense products ms")
OUTSIDE_COLUMNS = ("outside ms", "outside ratio")


def measure(case: Case, options: argparse.Namespace) -> dict[str, object]:
    """One row of the table, without the columns that do not apply."""
    own, memory = isolated(timing.gearflow_ms, case, options.device)
    row = {"graph": case.graph, "model": case.model, "layers": case.layers, "width": case.width}
    row |= {"gearflow ms": own, "MB": round(memory)}

    stock_ways = baseline.stock_ways(case)
    (stock, stock_memory), fastest = min(
        (isolated(timing.pyg_ms, case, options.device, way), way) for way in stock_ways
    )
    row |= {"stock ms": stock, "stock MB": round(stock_memory), "stock ratio": stock / own}
    if not options.stock_only and case.model not in PARTS:
        ways = [fastest, *baseline.expert_ways(case, options.compile)]
        tuned = [(isolated(timing.pyg_ms, case, options.device, way, tuned=True)[0], way) for way in ways]
        expert, way = min((stock, fastest), *tuned)
        beside, _ = isolated(timing.gearflow_ms, case, options.device, tuned=True)
        row |= {"expert ms": expert, "expert way": way, "expert ratio": expert / beside}
    if case.model in PARTS:
        return row

    if options.baseline:
        outside, _ = min(isolated(timing.outside_ms, case, options.device, way, options.baseline) for way in stock_ways)
        row |= {"outside ms": outside, "outside ratio": outside / own}
    if options.device == "cpu" and not options.stock_only:
        row["dense products ms"] = isolated(timing.dense_products_ms, case)[0]
    return row


def print_row(cells) -> None:
    print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_means(rows: list[dict], column: str) -> None:
    rows = [row for row in rows if column in row]
    if not rows:
        return
    ratios = [row[column] for row in rows]
    by_depth = [
        f"{geometric_mean(row[column] for row in rows if row['layers'] == depth):.1f} at {depth} layers"
        for depth in sorted({row["layers"] for row in rows})
    ]
    print(f"\n{column}, geometric mean of {len(rows)}: {geometric_mean(ratios):.1f}", end=" ")
    print(f"({', '.join(by_depth)}). Lowest: {min(ratios):.1f}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--graphs", nargs="+", help="only these graphs")
    parser.add_argument("--models", nargs="+", help="only these models")
    parser.add_argument("--layers", nargs="+", type=int, help="only these depths")
    parser.add_argument("--stock-only", action="store_true", help="time neither the expert nor the dense products")
    parser.add_argument("--compile", action="store_true", help="let the expert try torch.compile, at minutes a case")
    parser.add_argument("--baseline", type=Path, help="another PyG baseline script to time in the same run")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    if options.baseline and not options.baseline.is_file():
        parser.error(f"there is no file {options.baseline}")

    def is_wanted(case: Case) -> bool:
        filters = (case.graph, options.graphs), (case.model, options.models), (case.layers, options.layers)
        return all(wanted is None or value in wanted for value, wanted in filters)

    suites = {name: cases for name in options.suites if (cases := list(filter(is_wanted, SUITES[name])))}
    if not suites:
        parser.error("no case has such a graph, model and depth; benchmarks/cases.py lists them")
    columns = COLUMNS + OUTSIDE_COLUMNS if options.baseline else COLUMNS
    for name, cases in suites.items():
        print(f"\n## {name}, {'with' if options.compile else 'without'} torch.compile\n")
        print_row(columns)
        print_row(["---"] * len(columns))
        rows = []
        for case in cases:
            rows.append(measure(case, options))
            print_row(rows[-1].get(column, "") for column in columns)
        for column in ("stock ratio", "expert ratio", "outside ratio"):
            print_means(rows, column)


if __name__ == "__main__":
    main()
