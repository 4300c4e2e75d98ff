"""Load a backbone with `transformers`, and pass pictures through it."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
lazy from transformers import AutoImageProcessor, AutoModel
lazy from transformers.utils import cached_file
lazy from transformers.utils import logging as library_logging

from sae_fknn.errors import UserError
from sae_fknn.network.epochs import Run
from sae_fknn.network.guest import as_guest
from sae_fknn.spec.layers import BackboneSettings
from sae_fknn.storage import weights_digest
from sae_fknn.threads import thread_count

_BATCH = {"cpu": 8, "cuda": 64}
_USUAL_SIDE = 256
_PROBE = Image.radial_gradient("L").resize((300, 200)).convert("RGB")


class Embedder:
    def __init__(self, settings: BackboneSettings, run: Run, *, may_download: bool) -> None:
        """What `settings` record of the weights and the preprocessing must hold."""
        name, digest = settings.name, settings.digest
        if not find_spec("transformers"):
            raise UserError(
                'A backbone needs transformers. Install it with: pip install "sae-fknn[backbone]"'
            )
        folder = Path(name).expanduser()
        self.name, self._run = str(folder.resolve()) if folder.is_dir() else name, run
        how: dict[str, Any] = {"local_files_only": not may_download}
        try:
            with _quietly(shows_progress=run.verbose and may_download and not folder.is_dir()):
                self._processor = AutoImageProcessor.from_pretrained(
                    self.name, backend="pil", trust_remote_code=False, **how
                )
                model, found = AutoModel.from_pretrained(
                    self.name, use_safetensors=True, trust_remote_code=False, output_loading_info=True,
                    dtype=run.compute.dtype, **how,
                )  # fmt: skip
                self.digest = weights_digest(Path(str(cached_file(self.name, "config.json", **how))).parent)
        except Exception as error:  # the library has no one class for a file that is missing or damaged
            raise UserError(_why_not(self.name, error, may_download=may_download)) from None
        if digest not in (None, self.digest):
            raise UserError(
                f"The backbone {name} has other weights than the model was trained on: their SHA-256 starts "
                f"with {self.digest[:12]}, not {digest[:12]}. Give the right ones as `backbone`."
            )
        shown = self._pixels(_PROBE)
        self.probe = (*shown.shape, *np.round([shown.mean((1, 2)), shown.std((1, 2))], 4).ravel().tolist())
        if settings.probe and not np.allclose(self.probe, settings.probe, rtol=0, atol=0.01):
            raise UserError(
                f"The backbone {name} prepares pictures otherwise than when the model was trained. "
                "Restore its preprocessor_config.json."
            )
        # The library would fill what is missing at random. The pooler is not used.
        if missing := [key for key in found["missing_keys"] if not key.startswith("pooler.")]:
            raise UserError(f"The backbone {name} lacks some of its weights, such as {min(missing)}.")
        self._model = getattr(model, "vision_model", model).to(run.compute.device)

    @property
    def record(self) -> dict[str, Any]:
        """By which it can be known again."""
        return {"name": self.name, "digest": self.digest, "probe": self.probe}

    def __call__(self, count: int, picture_of: Callable[[int, int], Image.Image]) -> np.ndarray:
        """(count, features). `picture_of(number, side)` may shrink its picture to near that side."""
        sides = [side for side in dict(getattr(self._processor, "size", None) or {}).values() if side]
        side, step = max(sides, default=_USUAL_SIDE), _BATCH[self._run.compute.device.type]

        def pixels_of(number: int) -> np.ndarray:
            return self._pixels(picture_of(number, side))

        features = np.empty((0, 0), np.float32)
        progress = self._run.progress(range(count), "picture")
        with as_guest(), ThreadPoolExecutor(min(thread_count(), 8)) as pool, progress:
            for start in range(0, count, step):
                batch = self._features(list(pool.map(pixels_of, range(start, min(start + step, count)))))
                features = features if start else np.empty((count, batch.shape[1]), np.float32)
                features[start : start + step] = batch.cpu().numpy()
                progress.update(len(batch))
        return features

    def _pixels(self, picture: Image.Image) -> np.ndarray:
        return np.asarray(self._processor(images=picture)["pixel_values"][0])

    def _features(self, pictures: list[np.ndarray]) -> Tensor:
        """A transformer's first token beside the mean of the others, or a convolution's mean response."""
        compute = self._run.compute
        try:
            pixels = torch.from_numpy(np.stack(pictures)).to(compute.device, compute.dtype)
            states = self._model(pixel_values=pixels).last_hidden_state.float()
        except (AttributeError, TypeError, ValueError) as error:
            raise UserError(f"{self.name} does not serve as a backbone for pictures: {error}") from None
        features = (
            states.mean((2, 3)) if states.ndim == 4 else torch.cat([states[:, 0], states[:, 1:].mean(1)], 1)
        )
        if not features.isfinite().all():
            raise UserError(f"The backbone {self.name} gives features that are not finite.")
        return features


def _why_not(name: str, error: Exception, *, may_download: bool) -> str:
    if not may_download and not Path(name).is_dir():
        how = (
            "Give its folder as `backbone`."
            if Path(name).is_absolute()
            else (f"To download it, give `backbone` {name} once; or give a folder that holds it.")
        )
        return f"The model needs the backbone {name}, which is not on this machine. {how}"
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    return (
        f"Cannot load the backbone {name}: {cause}. Give the name of a picture model on Hugging Face, or its "
        "folder. It needs safetensors weights and a preprocessor_config.json, and no code of its own."
    )


@contextmanager
def _quietly(*, shows_progress: bool) -> Iterator[None]:
    """The library would list the classifier's weights, which a backbone leaves out on purpose."""
    verbosity, hides_bars = (
        library_logging.get_verbosity(),
        library_logging.is_progress_bar_enabled() and not shows_progress,
    )
    library_logging.set_verbosity_error()
    if hides_bars:
        library_logging.disable_progress_bar()
    try:
        yield
    finally:
        library_logging.set_verbosity(verbosity)
        if hides_bars:
            library_logging.enable_progress_bar()
