"""Where each stage's files lie. dvc.yaml names the same places."""

from pathlib import Path

ARTIFACTS = Path("artifacts")
CHECKED = ARTIFACTS / "checked"
# DVC empties a stage's outputs before it runs, so what must survive a failure lies here.
WORK = Path(".work")


def source(dataset: str) -> Path:
    return Path("data", dataset)


def downloads(dataset: str) -> Path:
    return ARTIFACTS / "downloads" / dataset


def baseline_settings(dataset: str, row: str) -> Path:
    return ARTIFACTS / "settings" / dataset / f"{row}.json"


def links(dataset: str) -> Path:
    return ARTIFACTS / "settings" / dataset / "links.json"


def prepared(dataset: str) -> Path:
    return ARTIFACTS / "stacks" / dataset / "data.safetensors"


def stack(rbm: str) -> Path:
    return ARTIFACTS / "stacks" / rbm / "stack.safetensors"


def network(autoencoder: str) -> Path:
    return ARTIFACTS / "networks" / f"{autoencoder}.safetensors"


def codes(autoencoder: str, which: str = "finetuned") -> Path:
    return ARTIFACTS / "codes" / autoencoder / f"{which}.safetensors"


def votes(dataset: str, autoencoder: str, vote: str) -> Path:
    return ARTIFACTS / "predictions" / dataset / autoencoder / f"{vote}.safetensors"


def input_width(dataset: str, autoencoder: str) -> Path:
    return ARTIFACTS / "predictions" / dataset / autoencoder / "input_width.json"


def baseline(dataset: str, row: str) -> Path:
    """The file is one blank line if the row was turned off or does not suit the data."""
    return ARTIFACTS / "baselines" / dataset / f"{row}.safetensors"


def model(autoencoder: str) -> Path:
    return Path("models", f"{autoencoder}.safetensors")


def plot(kind: str, name: str) -> Path:
    return Path("plots", kind, f"{name}.csv")


def metrics(table: str) -> Path:
    return Path("metrics", f"{table}.json")
