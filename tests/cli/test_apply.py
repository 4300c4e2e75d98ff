import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sae_fknn.inference import encode
from sae_fknn.model.file import load_model, save_model


def memberships(result):
    return np.array(
        [[row[key] for key in row if key.startswith("membership_")] for row in result.rows], float
    )


def rewrite(source, target, change):
    lines = [line.split(",") for line in Path(source).read_text().splitlines()]
    Path(target).write_text("".join(",".join(change(cells)) + "\n" for cells in lines))


@pytest.mark.parametrize("classes", [(7, -1, 100), ("oak", "é, or e", 'a "b"'), ("label", "picture", "007")])
def test_the_users_labels_come_back_in_input_order(cli, fit, blobs, classes):
    blobs("data.csv", classes)
    fit("data.csv")
    labels = blobs("new.csv", classes, rows=9, seed=1)
    result = cli("predict", "model", "new.csv")
    assert list(result.rows[0]) == [
        "label",
        *(f"membership_{name}" for name in sorted(classes)),
        "unfamiliar",
    ]
    assert result.labels == labels == [str(sorted(classes)[i]) for i in memberships(result).argmax(1)]


def test_no_label_becomes_a_formula(cli, fit, blobs):
    blobs("data.csv", ("=1+1", "@a", "-1", "-1+2"))
    fit("data.csv")
    result = cli("predict", "model", "data.csv", "--neighbors")
    assert result.labels[:4] == ["'=1+1", "'@a", "-1", "'-1+2"]
    assert result.rows[0]["neighbor_1_label"] == "'=1+1"


@pytest.mark.parametrize(
    "change",
    [lambda cells: cells[:-1], lambda cells: cells[::-1], lambda cells: [";".join(cells).replace(".", ",")]],
    ids=["no label", "reordered", "semicolons"],
)
def test_other_layouts_give_the_same_answers(cli, fit, blobs, change):
    blobs("data.csv")
    fit("data.csv")
    rewrite("data.csv", "other.csv", change)
    assert cli("predict", "model", "other.csv").rows == cli("predict", "model", "data.csv").rows


def test_a_table_without_a_header_remembers_its_columns(cli, fit, blobs):
    labels = blobs("data.csv", (1, 2, 3))
    Path("data.csv").write_text(Path("data.csv").read_text().partition("\n")[2])
    rewrite("data.csv", "train.csv", lambda cells: [cells[-1], "5", *cells[:-1]])
    rewrite("data.csv", "new.csv", lambda cells: ["5", *cells[:-1]])
    fit("train.csv", "--label", "first", "--ignore", 2)
    result = cli("predict", "model", "train.csv")
    assert result.labels == labels and "--ignore '2'" in result.err
    assert cli("predict", "model", "new.csv", "--ignore", 1).labels == labels


def test_a_layout_does_not_carry_over_but_a_refusal_names_it(cli, fit, blobs):
    labels = blobs("clean.csv", ("é", "b", "c"))
    Path("data.csv").write_text("1,2,3,4,5\n\n" + Path("clean.csv").read_text("utf-8"), "utf-16")
    flags = "--skip-rows", 2, "--encoding", "utf-16"
    assert fit("data.csv", *flags).status == 0
    assert "read with --encoding 'utf-16' --skip-rows 2" in cli("predict", "model", "data.csv").refusal
    assert cli("predict", "model", "data.csv", *flags).labels == labels
    assert cli("predict", "model", "clean.csv").labels == labels


def test_a_cells_meaning_carries_over(cli, fit, blobs):
    labels = blobs("data.csv", change=lambda values: (100 * values).round() + 1000)
    rewrite(
        "data.csv",
        "data.csv",
        lambda cells: [";".join(re.sub(r"^(\d)(\d{3})\.0", r"\1.\2", c).removesuffix(".0") for c in cells)],
    )
    fit("data.csv", "--thousands", ".")
    result = cli("predict", "model", "data.csv")
    assert result.labels == labels and "--thousands '.'" in result.err


@pytest.mark.parametrize("command", ["predict", "encode"])
def test_each_row_gets_one_answer_with_its_id(cli, fit, blobs, command):
    blobs("data.csv")
    fit("data.csv")
    Path("new.csv").write_text("v1,v2,v3,v4,id\n12,0,0,0,007\n,,,,\n0,0,12,,=x\n")
    rows = cli(command, "model", "new.csv").rows
    assert [row["id"] for row in rows] == ["007", "", "'=x"]
    assert command == "encode" or [rows[0]["label"], rows[2]["label"]] == ["a", "c"]


def test_evaluate_does_not_pass_training_rows_off_as_held_out(cli, fit, blobs):
    blobs("data.csv", change=lambda values: values % 12)
    fitted = json.loads(fit("data.csv", "--json").out)
    result = cli("evaluate", "model", "data.csv", "--json")
    assert "48 of 60 rows are copies" in result.err and json.loads(result.out).items() <= fitted.items()
    fit("data.csv", "--test", 0)
    assert "60 of these 60 rows match" in cli("evaluate", "model", "data.csv").err
    blobs("new.csv", ("a", "b"), rows=10, seed=1)
    assert cli("evaluate", "model", "new.csv").err == ""


def test_rows_without_a_label_are_not_scored(cli, fit, blobs):
    blobs("data.csv")
    fit("data.csv")
    blobs("new.csv", ("a", "b", "?"), rows=9, seed=1)
    result = cli("evaluate", "model", "new.csv")
    assert result.out.startswith("Error: 0.00% (0 of 6 rows)") and "3 of 9 rows have no label" in result.err


def test_unknown_labels_count_as_errors(cli, fit, blobs):
    blobs("data.csv")
    fit("data.csv")
    blobs("new.csv", ("a", "b", "z"), rows=9, seed=1)
    result = cli("evaluate", "model", "new.csv", "--json")
    assert json.loads(result.out)["errors"] == 3 and "'z'" in result.err
    blobs("new.csv", ("x", "y"))
    assert "knows none" in cli("evaluate", "model", "new.csv").refusal


def test_neighbours_name_their_rows_and_explain_the_memberships(cli, fit, blobs):
    labels = blobs("data.csv", change=lambda values: values % 12)
    fit("data.csv", "--k", 3, "--p", 3)
    blobs("new.csv", rows=9, seed=1)
    for row in cli("predict", "model", "new.csv", "--neighbors").rows:
        neighbors = [f"neighbor_{rank}" for rank in (1, 2, 3)]
        assert all(labels[int(row[name].split()[1]) - 1] == row[f"{name}_label"] for name in neighbors)
        weight = sum(float(row[f"{name}_weight"]) for name in neighbors if row[f"{name}_label"] == "a")
        assert weight == pytest.approx(float(row["membership_a"]), abs=1e-5)


@pytest.mark.parametrize("p", [1.000001, 2.0, 1e6])
def test_duplicates_share_the_vote_at_any_fuzzifier(cli, fixtures, p):
    model = load_model(fixtures / "model-1.safetensors")
    code = encode(model, np.array([[1.0, 1.0]]))
    references = {"codes": np.vstack([code, code, code + 5]), "labels": np.array([1, 0, 0])}
    save_model(Path("model"), replace(model, **references, k=3, p=p))
    Path("new.csv").write_text("length,width\n1,1\n")
    result = cli("predict", "model", "new.csv")
    assert memberships(result).tolist() == [[0.5, 0.5, 0]]


def test_a_row_has_one_code_alone_and_among_others(cli, fit, blobs):
    blobs("data.csv")
    fit("data.csv")
    Path("one.csv").write_text("\n".join(Path("data.csv").read_text().splitlines()[:2]))
    alone, among = (cli("encode", "model", name).rows[0] for name in ("one.csv", "data.csv"))
    assert list(alone) == [f"code_{number}" for number in range(1, 31)]
    np.testing.assert_allclose(*(np.array(list(row.values()), float) for row in (alone, among)), atol=1e-5)


def test_picture_folders_flat_folders_and_single_pictures(cli, fit):
    generator = np.random.default_rng(0)

    def save(path, across, side=16, mode="L"):
        stripes = 150 * (np.arange(16) // 2 % 2) + generator.integers(60, size=(16, 16))
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray((stripes.T if across else stripes).astype(np.uint8))
        picture.resize((side, side)).convert(mode).save(path)

    for number in range(15):
        save(f"data/across/{number}.png", True)
        save(f"data/down/{number}.png", False)
    Path("data/down/.DS_Store").write_text("x")
    flags = "--layers 16,4 --augment shift=0.05,flip --set patch.hidden=8 --set patch.samples=500"
    assert "256-patch-16-4" in fit("data", *flags.split()).out
    save("flat/=a.png", True, 32, "RGB")
    save("flat/b.png", False, 48)
    rows = cli("predict", "model", "flat", "--neighbors").rows
    assert [(row["label"], row["picture"]) for row in rows] == [("across", "'=a.png"), ("down", "b.png")]
    assert rows[0]["neighbor_1"].startswith("across/")
    assert cli("encode", "model", "flat/b.png").rows[0]["picture"] == "b.png"
    Path("flat/c.png").write_text("not a picture")
    assert "c.png" in cli("predict", "model", "flat").refusal


@pytest.mark.parametrize(("trained_on", "given"), [(1, 255), (255, 1)])
def test_pixels_in_another_range_are_refused(trained_on, given, cli):
    pictures = np.random.default_rng(0).random((40, 6, 6))
    np.savez("train.npz", X=pictures * trained_on, y=np.arange(40) % 2)
    np.savez("new.npz", X=pictures * given)
    assert cli("fit", "train.npz", "--out", "model", "--epochs", 1).status == 0
    assert len(cli("predict", "model", "train.npz").labels) == 40
    assert "same range" in cli("predict", "model", "new.npz").refusal


def test_a_file_that_was_learnt_whole_is_scored_whole_though_some_rows_recur(cli, blobs):
    blobs("t.csv", rows=150, change=lambda values: values * (np.arange(150) % 3 > 0)[:, None])
    cli("fit", "t.csv", "--out", "model", "--epochs", 1, "--test", 0)
    result = cli("evaluate", "model", "t.csv", "--json")
    assert json.loads(result.out)["n_test"] == 150
    assert "not held-out" in result.err
