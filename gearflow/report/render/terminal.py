"""The summary that ends a build, and that `gearflow show` prints."""

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table as RichTable
from rich.text import Text

from gearflow.report.claims.verdicts import Judgement, judge
from gearflow.report.defaults import default_tables, marked, remarks
from gearflow.report.evidence import Evidence
from gearflow.report.render.escape import printable
from gearflow.report.tables.table import Entry, Table
from gearflow.results.folder import Results


def summary_table(results: Results) -> RenderableType:
    """Every reported cell of a study, and the verdicts on its claims."""
    evidence = Evidence(results)
    tables = [marked(shown[0], results.study) for shown in default_tables(evidence)]
    closing = [Text("\n" + printable(remark)) for remark in remarks(evidence)]
    if claims := results.study["report"].get("claims"):
        closing += [Text("\nClaims", style="bold"), *(_verdict_line(judge(evidence, claim)) for claim in claims)]
    return Group(Text(printable(results.study["title"]), style="bold"), *map(_Fitted, tables), *closing)


def _verdict_line(judged: Judgement) -> Text:
    size = f"; its size: {judged.size}" if judged.size else ""
    return Text(printable(f"  {judged.says.rstrip('.')}: {judged.direction}{size}."))


class _Fitted:
    """A table that never cuts a number: columns that do not fit the terminal go into a further table below."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        table = self.table
        widths = [self._width(column) for column in range(len(table.header))]
        parts = table.split(lambda columns: sum(widths[column] for column in columns) <= options.max_width)
        yield Text(printable(table.title))
        yield from map(self._part, parts)
        yield from (Text(printable(note), style="dim") for note in [*table.notes, *table.advice])

    def _width(self, column: int) -> int:
        return 3 + max([len(self.table.header[column]), *(_text(row[column]).cell_len for row in self.table.rows)])

    def _part(self, columns: list[int]) -> RichTable:
        part = RichTable(box=box.HORIZONTALS, pad_edge=False)
        for column in columns:
            is_label = self.table.is_label(column)
            heading = Text(printable(self.table.header[column]))
            part.add_column(heading, justify="left" if is_label else "right", no_wrap=not is_label, overflow="fold")
        for block in self.table.blocks():
            for row in block:
                part.add_row(*(_text(row[column]) for column in columns))
            part.add_section()
        return part


def _text(entry: Entry) -> Text:
    style = "bold green" if entry.bold else "underline" if entry.underlined else "dim" if entry.tone == "muted" else ""
    return Text(printable(f"{entry.text} {entry.mark}".strip()), style=style)
