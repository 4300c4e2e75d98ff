"""Vote on the codes of the paper's stack as it was before fine-tuning."""

from study import paths
from study.baseline import write_row
from study.baselines.pretrained_fknn import BASELINE
from study.encoded import load_encoded
from study.running import read_fingerprint, run_stage


def main(name: str) -> None:
    order, encoded = read_fingerprint("pretrained", name), load_encoded(paths.codes(name, "pretrained"))
    write_row(paths.baseline(name, "pretrained_fknn"), BASELINE, order, encoded.coded, encoded)


if __name__ == "__main__":
    run_stage(main)
