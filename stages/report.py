"""Write a data set's report: one Markdown page and its pictures."""

from study import paths
from study.reporting.exhibit import load_exhibit
from study.reporting.report import Report
from study.rows import absent_rows, beyond_rows, paper_rows
from study.running import read_fingerprint, run_stage
from study.text_files import read_csv, write_text


def main(name: str) -> None:
    order = read_fingerprint("report", name)
    baselines, beyond = order["baselines"], order["beyond"]
    report = Report(
        name,
        paths.report(name),
        paper_rows(name, baselines) | beyond_rows(name, beyond),
        {
            row: load_exhibit(paths.exhibit(name, model))
            for row, model in ({"sae_fknn": name} | beyond).items()
        },
        read_csv(paths.plot("votes", name)),
        read_csv(paths.plot("widths", name)),
        read_csv(paths.plot("labels", name)),
        baselines,
        absent_rows(name, baselines),
    )
    write_text(report.folder / "README.md", report.draw())


if __name__ == "__main__":
    run_stage(main)
