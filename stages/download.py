"""Fetch what data/<name>/manifest.yaml lists. Data that lies in data/<name> needs nothing."""

from stages import paths
from stages.wiring import run_stage, write_text
from study.downloads.download import download


def main(name: str) -> None:
    write_text(paths.downloads(name) / ".keep", "")  # DVC warns of an empty folder
    manifest = paths.source(name) / "manifest.yaml"
    if manifest.exists():
        download(manifest, paths.downloads(name), paths.WORK / "downloads")


if __name__ == "__main__":
    run_stage(main)
