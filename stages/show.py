"""Print tables that were already built: `python -m stages.show table3 table4`. Not a stage."""

import csv

from sae_fknn.errors import UserError
from stages import paths
from stages.rows import print_comparison
from stages.wiring import run_stage


def main(*tables: str) -> None:
    built = {path.stem: path for path in sorted(paths.metrics("any").parent.glob("*.csv"))}
    for table in tables or built:
        if table not in built:
            raise UserError(f"There is no table {table}. Use one of {', '.join(built)}.")
        with built[table].open(encoding="utf-8", newline="") as file:
            print_comparison(table, list(csv.DictReader(file)))


if __name__ == "__main__":
    run_stage(main)
