"""`python -m tools.replication [FOLDER]`: refresh the paper's export and the page that quotes it."""

import argparse
import sys
from pathlib import Path

from gearflow.errors import InputError
from tools.replication.export import export_from, reviewed
from tools.replication.page import PAGE, draw_figures, rewritten


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.replication", description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, help="A working folder with runs. Without it, the export stays."
    )
    folder = parser.parse_args().folder
    try:
        if folder:
            print(export_from(folder))
        with reviewed() as studies:
            PAGE.write_text(rewritten(PAGE.read_text(encoding="utf-8"), studies), encoding="utf-8")
            draw_figures(studies)
    except InputError as error:
        sys.exit(str(error))
    print(f"Wrote {PAGE} and its figures.")


if __name__ == "__main__":
    main()
