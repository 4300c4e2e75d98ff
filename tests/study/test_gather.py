import pytest

from sae_fknn.errors import UserError
from stages import gather
from study.reporting.experiments import Trial, pool, summary_rows, summary_text
from study.reporting.sweep_chart import draw_sweep
from study.trials import trials_of

STAGES = {
    "prepare@d": "datasets.d", "pretrain@d_1": "rbms.d_1", "finetune@d": "autoencoders.d",
    "classify@d": "knn.d", "finetune@new": "autoencoders.new", "classify@new": "knn.new",
}  # fmt: skip


def params_with(seed=0, hidden=10, other=1, rate=1e-5):
    return {
        "seed": seed,
        "precision": "auto",
        "datasets": {"d": {"table": "t"}},
        "rbms": {
            "d_1": {"input": "d", "hidden": hidden, "rate": rate},
            "e_1": {"input": "e", "hidden": other},
        },
        "autoencoders": {"d": {"dataset": "d", "top": "d_1"}, "new": {"dataset": "d", "top": "d_1"}},
        "knn": {"d": {"k": 3}, "new": None},
        "baselines": {},
    }


def lock_with(**changes):
    params, stages = params_with(**changes), {}
    for stage, key in STAGES.items():
        section, name = key.split(".")
        stages[stage] = {"params": {"params.yaml": {key: params[section][name], "seed": params["seed"]}}}
    return {"stages": stages}


class Experiments:
    def __init__(self):
        self.listed, self.locks = [], {"HEAD": lock_with()}
        self.shown = [{"rev": "workspace", "experiments": None}, {"rev": "head", "experiments": self.listed}]

    def add(self, name, error=1.0, state=None, locked=None, **changes):
        row = {"val_error_pct": error, "error_pct": error + 1}
        metrics = {
            "metrics/t.json": {"data": {"sae_fknn": row}},
            "metrics/beyond/d.json": {"data": {"new_fknn": row | {"val_error_pct": 0.0}}},
        }
        data = {"params": {"params.yaml": {"data": params_with(**changes)}}, "metrics": metrics}
        self.listed.append(
            {"name": name, "executor": state and {"state": state}, "revs": [{"rev": name, "data": data}]}
        )
        self.locks[name] = lock_with(**(changes if locked is None else locked))

    def trials(self, dataset="d", row="sae_fknn"):
        return trials_of(self.shown, dataset, row, self.locks.get)


@pytest.fixture
def experiments():
    made = Experiments()
    for hidden, seed, error in [(100, 0, 1.0), (100, 1, 2.0), (100, 2, 3.0), (20, 0, 4.0)]:
        made.add(f"h{hidden}-s{seed}", error, hidden=hidden, seed=seed, other=seed)
    return made


def test_seeds_are_pooled_by_the_settings_that_vary_and_matter(experiments):
    trials, notes = experiments.trials()
    sweep = pool(trials)
    assert (sweep.varying, notes, sweep.notes) == (["rbms.d_1.hidden"], [], [])
    rows = [list(row.values()) for row in summary_rows(sweep)]
    assert rows == [["20", 1, 4.0, None, 5.0, None], ["100", 3, 2.0, 1.0, 3.0, 1.0]]
    assert summary_text(sweep).endswith("<- lowest")


def test_unfinished_and_stale_experiments_are_left_out_with_a_note(experiments):
    for state in ("failed", "queued", "running"):
        experiments.add(state, state=state, hidden=5)
    experiments.add("elsewhere", locked={}, hidden=5)
    experiments.listed.append({"name": "broken", "executor": None, "revs": [{"rev": "x", "data": None}]})
    trials, notes = experiments.trials()
    assert len(trials) == 4 and len(notes) == 5
    assert notes[3] == "Left out elsewhere: it did not run pretrain@d_1 with its params."


@pytest.mark.parametrize(
    ("row", "voter", "writer", "folder"),
    [("sae_fknn", "d", "table@d", "/d/d"), ("new_fknn", "new", "beyond@d", "/d")],
)
def test_new_votes_count_only_once_their_table_is_written(experiments, row, voter, writer, folder):
    read = {"path": f"artifacts/predictions{folder}", "md5": "old"}
    experiments.locks["HEAD"]["stages"][writer] = {"deps": [read]}
    stages = experiments.locks["h20-s0"]["stages"]
    stages[f"classify@{voter}"]["outs"] = [{"path": f"artifacts/predictions/d/{voter}", "md5": "new"}]
    stages[writer] = {"deps": [read]}
    assert experiments.trials(row=row)[1] == [f"Left out h20-s0: it did not run {writer}."]
    stages[writer] = {"deps": [read | {"md5": "new"}]}
    assert experiments.trials(row=row)[1] == []


def test_a_repeat_counts_once_and_a_disagreement_is_noted(experiments):
    experiments.add("same", 4.0, hidden=20)
    experiments.add("unlike", 5.0, hidden=20)
    sweep = pool(experiments.trials()[0])
    assert [trial.name for trial in sweep.groups[0].trials] == ["h20-s0", "unlike"]
    assert len(sweep.notes) == 2


def test_a_row_beyond_the_paper(experiments):
    assert [trial.val_error_pct for trial in experiments.trials(row="new_fknn")[0]] == [0.0] * 4


@pytest.mark.parametrize(
    "settings",
    [
        [{}],
        [{"loss": "$a"}, {"loss": "b", "augment.shift": 0.1}, {"loss": None, "weights": [1, 2]}],
        [{"rbms.digits_3.hidden": hidden, "knn.digits.p": p} for hidden in (10, 20, 30) for p in (1.5, 2)],
    ],
)
@pytest.mark.filterwarnings("error::UserWarning")
def test_any_sweep_can_be_drawn(tmp_path, settings):
    trials = [
        Trial("", seed, values, 9 / (i + 2) + seed / 3, 1)
        for i, values in enumerate(settings)
        for seed in (0, 1)
    ]
    sweep = pool(trials)
    assert len(sweep.groups) == len(settings)
    draw_sweep(tmp_path / "sweep.png", sweep, "sae_fknn on digits")
    assert (tmp_path / "sweep.png").exists()


def test_the_command_writes_a_table_and_a_plot(experiments, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(gather, "_experiments", lambda: experiments.shown)
    monkeypatch.setattr(gather, "_read_lock", experiments.locks.get)
    monkeypatch.chdir(tmp_path)
    gather.main("d")
    assert "2.00 ± 1.00" in capsys.readouterr().out
    assert {path.name for path in tmp_path.glob(".work/experiments/*")} == {
        "d_sae_fknn.csv",
        "d_sae_fknn.png",
    }
    for arguments in (["../e"], ["d", "nothing"]):
        with pytest.raises(UserError, match="No finished experiment"):
            gather.main(*arguments)
