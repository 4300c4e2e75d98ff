import re
import shlex
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits

GUIDE = (Path(__file__).parents[2] / "docs/few-labels.md").read_text(encoding="utf-8")


def test_the_guides_commands_lead_to_a_good_model(cli):
    digits = load_digits()
    for digit, name in enumerate(["oak", "ash", "elm"]):
        folders = [f"more/{name}"] * 20 + [f"check/{name}"] * 30
        folders += [f"photos/{name}"] * 6 + ["photos/unlabelled"] * 60 if name != "elm" else []
        pictures = np.random.default_rng(0).permutation(digits.images[digits.target == digit])
        for number, folder in enumerate(folders):
            Path(folder).mkdir(parents=True, exist_ok=True)
            Image.fromarray((15 * pictures[number]).astype(np.uint8)).save(f"{folder}/{name}{number}.png")

    results = {}
    for line in re.findall(r"^sae-fknn ([^>\n]+)", GUIDE, re.MULTILINE):
        result = results[line.split()[0]] = cli(*shlex.split(line))
        assert result.status == 0, result.err
    assert len(results["audit"].rows) == 12 and "12 fit, 120 unlabelled" in results["fit"].out
    assert np.mean([row["picture"].startswith(row["label"]) for row in results["predict"].rows]) > 0.97
    assert "elm (20, a new class)" in results["add"].out
    assert float(re.match(r"Error: ([\d.]+)% .* of 90 rows", results["evaluate"].out)[1]) < 5
