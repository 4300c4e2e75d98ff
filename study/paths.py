"""Where each stage's files lie. dvc.yaml names the same places."""

from pathlib import Path

ARTIFACTS = Path("artifacts")
FINGERPRINTS = ARTIFACTS / "fingerprints"
# DVC empties a stage's outputs before it runs, so what must survive a failure lies here.
WORK = Path(".work")


def fingerprint(stage: str, key: str) -> Path:
    return FINGERPRINTS / f"{stage}.{key}"


def source(dataset: str) -> Path:
    return Path("data", dataset)


def downloads(dataset: str) -> Path:
    return ARTIFACTS / "downloads" / dataset


def stack(name: str) -> Path:
    """Of an rbm, or of a prepared data set, which is a stack of no layers."""
    return ARTIFACTS / "stacks" / f"{name}.safetensors"


def network(autoencoder: str) -> Path:
    return ARTIFACTS / "networks" / f"{autoencoder}.safetensors"


def codes(autoencoder: str, which: str = "finetuned") -> Path:
    return ARTIFACTS / "codes" / autoencoder / f"{which}.safetensors"


def votes(dataset: str, autoencoder: str, vote: str = "fknn") -> Path:
    return ARTIFACTS / "predictions" / dataset / autoencoder / f"{vote}.safetensors"


def baseline(dataset: str, row: str) -> Path:
    return ARTIFACTS / "baselines" / dataset / f"{row}.safetensors"


def exhibit(dataset: str, autoencoder: str) -> Path:
    return ARTIFACTS / "exhibits" / dataset / f"{autoencoder}.safetensors"


def model(autoencoder: str) -> Path:
    return Path("models", f"{autoencoder}.safetensors")


def plot(kind: str, name: str) -> Path:
    return Path("plots", kind, f"{name}.csv")


def metrics(table: str) -> Path:
    return Path("metrics", f"{table}.json")


def beyond(dataset: str) -> Path:
    return Path("metrics", "beyond", f"{dataset}.json")


def report(dataset: str) -> Path:
    return Path("reports", dataset)
