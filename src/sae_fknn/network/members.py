"""Training the members of an ensemble: each holds out a fold of the rows, and these say when to stop."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sae_fknn.data.splits import folds
from sae_fknn.network.epochs import Run
from sae_fknn.network.layer import Lesson
from sae_fknn.network.learner import Learner
from sae_fknn.network.randomness import Randomness
from sae_fknn.network.soft_vote import distances

_LEAST_GAIN = 1e-4  # in Brier score


class Members:
    """Which rows each member trains on. Copies go together, and no member holds out a whole class."""

    def __init__(
        self, classes: Tensor, groups: np.ndarray | None, count: int, batch_size: int, width: int, run: Run
    ) -> None:
        labels, n_rows = classes.cpu().numpy(), len(classes)
        fold_of = folds(labels, np.arange(n_rows) if groups is None else groups, count, run.seed)
        trains = fold_of != np.arange(count)[:, None]
        for own in trains:
            own |= ~np.isin(labels, labels[own]) | (own.sum() < 2)
        self.trains = torch.from_numpy(trains).to(classes.device)  # (members, rows)
        self._rows = [own.nonzero()[:, 0] for own in self.trains]
        fewest = min(map(len, self._rows))
        self._batch_size = min(batch_size, fewest)
        self.steps = round(fewest / self._batch_size)  # in an epoch
        self._lender = run.randomness(0, 4)
        # These rows start the members, and their held-out answers judge them.
        n_sampled = min(max(2000, n_rows // 8), 8000, max(500, (1 << 24) // width))
        self.sampled = run.randomness(0, 3).order(n_rows)[:n_sampled]
        self.lesson = Lesson(classes[self.sampled], self.trains[:, self.sampled])

    def batches(self, randomness: Randomness) -> Sequence[Tensor]:
        """For each step of an epoch, (members, batch size) row numbers. One shape for all is fastest."""
        randomness.borrow_pools(self._lender)
        places = torch.arange(self.steps * self._batch_size, device=self.trains.device)
        shuffled = [rows[randomness.order(len(rows))[places % len(rows)]] for rows in self._rows]
        return torch.stack(shuffled).split(self._batch_size, 1)


class Stopping:
    """Keeps a running average of the parameters, and the average whose held-out answers were best.

    All members stop together, since one fold alone is too noisy a judge.
    """

    def __init__(self, learner: Learner, sample: Tensor, lesson: Lesson, steps: int) -> None:
        self._learner, self._sample, self._trains = learner, sample, lesson.trains
        self._classes = torch.nn.functional.one_hot(lesson.labels.unique(return_inverse=True)[1]).float()
        self._parameters = learner.weights + learner.offsets
        self._average = [parameter.detach().clone() for parameter in self._parameters]
        self._best = [average.clone() for average in self._average]
        self._memory = max(10, steps * 0.07)  # in steps
        # The least score, the epoch that had it, and the last epoch that was scored.
        self._record = sample.new_tensor([torch.inf, 0, 0], dtype=torch.float32)
        self.state = [*self._average, *self._best, self._record]

    def follow(self, step: int) -> None:
        for average, parameter in zip(self._average, self._parameters, strict=True):
            average.lerp_(parameter, 1 / min(step, self._memory))

    def judge(self, epoch: int, is_last: bool) -> dict[str, float]:
        """The best score so far. Ever fewer of the epochs are scored, since a score costs several steps."""
        least, best_epoch, scored = self._record.tolist()
        if epoch < 1.3 * scored and not is_last:
            return {"held_out_brier": least}
        current = [parameter.clone() for parameter in self._parameters]
        _copy(self._average, self._parameters)
        score = self._brier_score()
        _copy(current, self._parameters)
        if score < least - _LEAST_GAIN:
            least, best_epoch = score, epoch
            _copy(self._average, self._best)
        self._record.copy_(self._record.new_tensor([least, best_epoch, epoch]))
        return {"held_out_brier": self._record[0].item()}

    def is_over(self) -> bool:
        _, best_epoch, scored = self._record.tolist()
        return scored >= 2 * best_epoch + 4

    def restore_best(self) -> None:
        if self._record[1]:
            _copy(self._best, self._parameters)

    def _brier_score(self) -> float:
        total = self._record.new_zeros(())
        for codes, own in zip(self._learner.plain_codes(self._sample), self._trains, strict=True):
            shares = distances(codes[~own], codes[own]).neg_().softmax(-1) @ self._classes[own]
            total += (shares - self._classes[~own]).square().sum()
        return (total / (~self._trains).sum().clamp(min=1)).item()


def _copy(sources: list[Tensor], targets: list[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)
