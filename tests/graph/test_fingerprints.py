import pytest

from sae_fknn.errors import UserError
from study.graph import code
from study.graph.code import Code
from tests.pipeline.projects import Project, only_digits_briefly

SOURCE = """
def f(x, *, y: int = 0x10) -> str:
    class Inner(Base, key=1):
        z: list[int] = []
    return f"{x!r:>{y}} a" "b" + f"{x:.2f}{{🪿" + u"é" + str([b"", None, ..., 1.0, lambda: x[1:]])
"""


def hash_of(folder, source):
    (folder / "stages").mkdir(exist_ok=True)
    (folder / "stages/one.py").write_text(source, encoding="utf-8")
    return Code(folder).fingerprint("stages.one", {})["code"]


def test_every_python_gives_the_same_hash(tmp_path):
    assert hash_of(tmp_path, SOURCE)[:16] == "14a191e5f35c3831"


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("-> str:", '-> str:  # why\n    """A docstring."""\n', False),
        ("0x10", "(16)", False),
        ("def f", '"""Of the module."""\ndef f', False),
        ("0x10", "17", True),
        ("1.0", "1", True),
        ("1.0", "True", True),
        ("[1:]", "[:1]", True),
        (".2f", ".3f", True),
        ("!r", "", True),
        ("*, ", "", True),
        ('b""', '""', True),
    ],
)
def test_only_what_runs_counts(tmp_path, old, new, counts):
    assert (hash_of(tmp_path, SOURCE.replace(old, new)) != hash_of(tmp_path, SOURCE)) == counts


def test_imports_are_followed_however_they_are_written(tmp_path):
    files = dict.fromkeys(["lazy", "typed", "named", "near", "kinds/a", "kinds/b", "deep/leaf"], "")
    files["deep/__init__"] = "from ..near import thing"
    files["start"] = (
        "import study.deep.leaf\n"
        "if TYPE_CHECKING: import study.typed\n"
        "def f(kind):\n"
        "    from study import lazy\n"
        "    importlib.import_module('study.named')\n"
        "    import_module(f'study.kinds.{kind}')\n"
    )
    for name, text in files.items():
        (tmp_path / "study" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"study/{name}.py").write_text(text)
    everything = {f"study.{name}".replace("/", ".").removesuffix(".__init__") for name in files}
    assert everything - Code(tmp_path).reached("study.start", {}) == {"study.typed"}
    chosen = Code(tmp_path).reached("study.start", {"study.kinds": ["a"]})
    assert everything - chosen == {"study.typed", "study.kinds.b"}


def test_a_lazy_import_counts_only_where_it_is_used(tmp_path):
    (tmp_path / "study").mkdir()
    files = {
        "shop": "lazy from study.a import used\nlazy from study.b import asked\n"
        "lazy from study.c import idle\nused()",
        "start": "from study.shop import asked",
    }
    for name, text in (dict.fromkeys("abc", "") | files).items():
        (tmp_path / f"study/{name}.py").write_text(text)
    assert Code(tmp_path).reached("study.start", {}) & {"study.a", "study.b", "study.c"} == {
        "study.a",
        "study.b",
    }


def test_a_librarys_release_counts_and_its_build_does_not(tmp_path, monkeypatch):
    hash_of(tmp_path, "from torch.nn import functional\nimport tqdm")
    monkeypatch.setattr(code, "_public_version", code._public_version.__wrapped__)
    monkeypatch.setattr(code, "version", {"torch": "2.13.0+cpu"}.get)
    assert Code(tmp_path).fingerprint("stages.one", {})["libraries"] == {"torch": "2.13.0"}


@pytest.fixture
def project(tmp_path):
    def add_two_models(params):
        params["rbms"]["small"] = {"input": "digits", "hidden": 8, "patch": {"size": 3}}
        params["rbms"]["above"] = {"input": "small", "hidden": 5}
        params["autoencoders"]["pooled"] = {"dataset": "digits", "top": "above"}
        params["autoencoders"]["voted"] = {"dataset": "digits", "top": "digits_3", "neighborhood": 1}
        params["knn"].update(pooled={}, voted={})

    made = Project.copied_to(tmp_path)
    made.edit_params(only_digits_briefly)
    made.edit_params(add_two_models)
    return made


def changed_by(project, *patterns):
    before = project.fingerprints()
    for pattern in patterns:
        paths = list(project.path.glob(pattern))
        assert paths
        for path in paths:
            path.write_bytes(path.read_bytes() + b"\nEDITED = 1\n")
    return {name for name, fingerprint in project.fingerprints().items() if fingerprint != before[name]}


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        ("src/*/cli/*.py src/*/estimators/*.py src/*/spec/options.py src/*/spec/defaults/*.py", ""),
        ("study/baselines/mlp.py", "baseline@digits-mlp"),
        ("src/*/neighbors/tangent.py", "baseline@digits-tangent_knn"),
        ("src/*/data/readers/**/*.py", "prepare@digits"),
        ("src/*/network/objectives/neighborhood.py", "finetune@voted"),
        ("src/*/network/finetuning.py", "finetune@digits finetune@pooled finetune@voted widths@digits"),
        (
            "src/*/network/layers/patch.py",
            "pretrain@small pretrain@above finetune@pooled encode@pooled exhibit@pooled",
        ),
        ("study/reporting/charts.py study/reporting/pictures.py", "report@digits"),
    ],
)
def test_an_edit_reaches_just_the_stages_that_run_it(project, edited, expected):
    assert changed_by(project, *edited.split()) == set(expected.split())


def test_voting_and_drawing_retrain_nothing(project):
    changed = changed_by(project, "src/*/neighbors/*.py", "src/*/spec/vote.py", "study/reporting/*.py")
    assert "classify@digits" in changed
    assert not [
        name for name in changed if name.startswith(("prepare", "pretrain@", "finetune")) or "mlp" in name
    ]


@pytest.mark.parametrize(
    ("key", "value", "rows"),
    [("seed", 1, "mlp perceptron"), ("precision", "float32", "mlp"), ("device", "cpu", "mlp")],
)
def test_the_studys_settings_reach_the_baselines_that_use_them(project, key, value, rows):
    project.edit_params(lambda params: params["baselines"]["digits"]["mlp"].update(precision="auto"))
    before = project.fingerprints()
    project.edit_params(lambda params: params.update({key: value}))
    changed = {name: new for name, new in project.fingerprints().items() if new != before[name]}
    reached = {name: new["settings"][key] for name, new in changed.items() if name.startswith("baseline")}
    assert reached == {f"baseline@digits-{row}": value for row in rows.split()}
    assert ("encode@digits" in changed) == (key == "device")


def test_a_baseline_that_is_not_registered_is_refused(project):
    (project.path / "study/baselines/forest.py").touch()
    with pytest.raises(UserError, match=r"forest needs both its name in .*rows\.yaml"):
        project.fingerprints()
