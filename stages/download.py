"""Fetch what data/<name>/manifest.yaml lists. Data that lies in data/<name> needs nothing."""

from study import paths
from study.downloads.download import download
from study.running import run_stage
from study.text_files import write_text


def main(name: str) -> None:
    write_text(paths.downloads(name) / ".keep", "")  # DVC warns of an empty folder
    manifest = paths.source(name) / "manifest.yaml"
    if manifest.exists():
        download(manifest, paths.downloads(name), paths.WORK / "downloads")


if __name__ == "__main__":
    run_stage(main)
