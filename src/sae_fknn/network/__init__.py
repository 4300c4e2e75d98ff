"""Layers, their pretraining, and the fine-tuning of the whole."""

import os

# OpenMP's idle threads spin for milliseconds. Beside a busy process, each holds up the thread that it waits
# for. The limit is read when torch is loaded, so it is set for that moment alone, and yields to the user's.
_unset = not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & set(os.environ)
if _unset:
    os.environ["GOMP_SPINCOUNT"] = "3000"
try:
    import torch  # noqa: F401
finally:
    if _unset:
        os.environ.pop("GOMP_SPINCOUNT", None)
