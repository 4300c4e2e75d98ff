import json

from sklearn.datasets import load_wine

ROWS = {
    "sae_fknn", "sae_knn", "raw_fknn", "raw_knn", "perceptron", "pca_fknn", "pretrained_fknn",
    "logistic", "mlp", "pca_quadratic", "tangent_knn",
}  # fmt: skip
FROM_THE_NETWORK_ON = {
    f"{stage}@digits" for stage in ("finetune", "encode", "classify", "pretrained", "table")
}


def test_a_forced_run_gives_the_same_bytes(project):
    assert set(project.metrics()) == ROWS
    assert project.metrics()["sae_fknn"]["error_pct"] < 15
    assert project.stages_run_by("repro") == set()
    assert {"pretrain@digits_1", "report@digits"} <= project.stages_run_by("repro -f")
    # dvc.lock holds the hash of every output.
    assert project.run("git", "status", "--porcelain") == ""


def test_a_new_k_only_votes_again(project):
    ran = project.stages_run_by("exp run -S knn.digits.k=40")
    assert {"classify@digits", "table@digits"} <= ran
    assert ran <= {
        "classify@digits",
        "table@digits",
        "report@digits",
        "curves@digits",
        "exhibit@digits",
        "beyond",
    }
    changed = json.loads(project.dvc("metrics diff --json"))["metrics/digits.json"]
    assert {name.split(".")[0] for name in changed} == {"sae_fknn"}


def test_a_new_width_retrains_from_that_layer(project):
    ran = project.stages_run_by("exp run table@digits -S rbms.digits_2.hidden=50")
    assert ran == {"pretrain@digits_2", "pretrain@digits_3"} | FROM_THE_NETWORK_ON


def test_layers_come_and_go_through_params(project):
    ran = project.stages_run_by(
        "exp run table@digits -S ~rbms.digits_2 -S rbms.digits_3.input=digits_1 "
        "-S +rbms.digits_4={input:digits_3,hidden:12,hidden_units:gaussian,learning_rate:1e-4} "
        "-S autoencoders.digits.top=digits_4 -S autoencoders.digits.pretrained=false"
    )
    assert ran == {"pretrain@digits_3", "pretrain@digits_4", "baseline@digits-pca_fknn"} | FROM_THE_NETWORK_ON
    assert project.metrics()["sae_fknn"]["dims"] == project.metrics()["pca_fknn"]["dims"] == 12


def test_a_mistake_stops_everything_before_training(project):
    output = project.dvc("exp run -S ~rbms.digits_2", check=False)
    assert "rbms.digits_3.input: digits_2 is not a data set or an rbm" in output
    assert "Traceback" not in output
    assert "stages.pretrain" not in output


def test_a_users_table_needs_only_params_and_reruns_alone(project):
    wine = load_wine(as_frame=True).frame
    wine["target"] = wine["target"].map({0: "=red", 1: "rosé", 2: "a|b"})
    (project.path / "data/mine").mkdir()
    wine.to_csv(project.path / "data/mine/wine.csv", sep=";", decimal=",", index=False)

    def add_mine(params):
        params["datasets"]["mine"] = {"table": "mine"}
        params["rbms"]["mine_1"] = {"input": "mine", "hidden": 8, "hidden_units": "gaussian"}
        params["autoencoders"]["mine"] = {"dataset": "mine", "top": "mine_1"}
        params["autoencoders"]["voted"] = {"dataset": "mine", "top": "mine_1", "neighborhood": 1}
        params["knn"] |= {"mine": {}, "voted": {}}

    project.edit_params(add_mine)
    project.dvc("add data/mine")
    ran = project.stages_run_by("repro")
    assert not [stage for stage in ran if "digits" in stage]
    assert set(project.metrics("mine")) == ROWS - {"tangent_knn"}
    assert project.metrics("beyond")["mine"]["voted_fknn"]["error_pct"] < 15
    assert "voted_fknn" in (project.path / "reports/mine/README.md").read_text(encoding="utf-8")

    wine[1:].to_csv(project.path / "data/mine/wine.csv", index=False)
    ran = project.stages_run_by("repro classify@digits classify@mine")
    assert ran == {f"{stage}@mine" for stage in ("download", "prepare", "finetune", "encode", "classify")} | {
        "pretrain@mine_1"
    }


def test_the_command_line_applies_the_pipelines_model(trained):
    main = "from sae_fknn.cli.main import main; main()"
    output = trained.run(
        "python", "-c", main, "predict", "models/digits.safetensors", "data/digits/digits.csv"
    )
    assert [line[0] for line in output.splitlines()[1:5]] == ["0", "1", "2", "3"]
