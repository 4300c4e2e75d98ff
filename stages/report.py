"""Write a data set's report: one Markdown page and its pictures."""

import json

from stages import paths, report_files
from stages.rows import beyond_autoencoders, beyond_rows, paper_rows
from stages.wiring import run_stage, write_text
from study.reporting.exhibit import load_exhibit
from study.reporting.report import Report


def main(name: str) -> None:
    links = json.loads(paths.links(name).read_bytes())
    autoencoders = {"sae_fknn": name} | beyond_autoencoders(links, name)
    report = Report(
        name,
        report_files.report(name),
        paper_rows(name) | beyond_rows(links, name),
        {row: load_exhibit(report_files.exhibit(name, model)) for row, model in autoencoders.items()},
        report_files.read_csv(paths.plot("votes", name)),
    )
    write_text(report.folder / "README.md", report.draw())


if __name__ == "__main__":
    run_stage(main)
