"""The loop over epochs that every training shares: progress, the log, and resuming after a kill."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from sae_fknn.errors import UserError
from sae_fknn.network.compute import Compute
from sae_fknn.network.randomness import Randomness
from sae_fknn.storage import load_bundle, save_bundle

Log = list[dict[str, float]]


@dataclass(frozen=True)
class Run:
    """The circumstances of one training."""

    name: str  # for progress and errors
    seed: int
    compute: Compute
    verbose: bool = False
    checkpoint: Path | None = None  # the caller makes it unique to the settings, inputs and code

    def randomness(self, *stream: int) -> Randomness:
        """Stream 0 initialises, and stream n serves epoch n."""
        return Randomness(self.compute.device, self.seed, *stream)

    def progress(self, steps: range, unit: str, done: int = 0) -> tqdm:
        # A log file keeps every redraw, so it gets few.
        interval = 0.1 if sys.stderr.isatty() else 10
        return tqdm(
            steps, self.name, done + len(steps),
            unit=unit, initial=done, mininterval=interval, disable=not (self.verbose and steps),
        )  # fmt: skip


def run_epochs(
    run: Run,
    epochs: int,
    state: list[Tensor],
    train_epoch: Callable[[int], dict[str, float]],
    is_over: Callable[[], bool] | None = None,
) -> Log:
    """Call `train_epoch(1)`, `train_epoch(2)`, … `state` is all that one epoch hands to the next."""
    log = _resume(run, state)
    with run.progress(range(len(log) + 1, epochs + 1), "epoch", done=len(log)) as progress:
        for epoch in progress:
            if is_over and is_over():
                progress.total = len(log)  # a bar that stops short looks like a failure
                break
            figures = train_epoch(epoch)
            log.append({"epoch": epoch, **figures})
            if run.checkpoint:
                arrays = {str(i): tensor.detach().float().cpu().numpy() for i, tensor in enumerate(state)}
                save_bundle(run.checkpoint, arrays, {"log": [list(row.items()) for row in log]})
            progress.set_postfix(dict(list(figures.items())[:1]), refresh=False)
    return log


@torch.no_grad()
def _resume(run: Run, state: list[Tensor]) -> Log:
    if not (run.checkpoint and run.checkpoint.exists()):
        return []
    try:
        arrays, meta, _ = load_bundle(run.checkpoint)
    except UserError:
        print(f"{run.name}: the checkpoint is damaged, so training starts again.", file=sys.stderr)
        return []
    for i, tensor in enumerate(state):
        tensor.copy_(torch.from_numpy(arrays[str(i)]))
    print(f"{run.name}: resuming after epoch {len(meta['log'])}.", file=sys.stderr)
    return [dict(row) for row in meta["log"]]
