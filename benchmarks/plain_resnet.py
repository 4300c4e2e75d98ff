"""The peer for pictures: D. Page's ResNet-9 with a softmax head, in plain PyTorch."""

import torch
from torch import Tensor, nn

_BATCH = 256


class _Residual(nn.Sequential):
    def forward(self, pictures: Tensor) -> Tensor:
        return pictures + super().forward(pictures)


def resnet9(width: int) -> nn.Module:
    """The usual `width` is 64."""

    def block(n_in: int, n_out: int, *pool: nn.Module) -> nn.Module:
        convolution = nn.Conv2d(n_in * width or 3, n_out * width, 3, padding=1, bias=False)
        return nn.Sequential(convolution, *pool, nn.BatchNorm2d(n_out * width), nn.CELU(0.075, inplace=True))

    return nn.Sequential(
        block(0, 1),
        block(1, 2, nn.MaxPool2d(2)),
        _Residual(block(2, 2), block(2, 2)),
        block(2, 4, nn.MaxPool2d(2)),
        block(4, 8, nn.MaxPool2d(2)),
        _Residual(block(8, 8), block(8, 8)),
        nn.MaxPool2d(4),
        nn.Flatten(),
        nn.Linear(8 * width, 10, bias=False),
    ).to(memory_format=torch.channels_last)


def train(network: nn.Module, pictures: Tensor, labels: Tensor, epochs: int, dtype: torch.dtype) -> None:
    """One cycle of Nesterov's SGD, with label smoothing, flips, and shifts of two pixels."""
    steps = epochs * -(-len(pictures) // _BATCH)
    optimizer = torch.optim.SGD(network.parameters(), 0.3, 0.9, weight_decay=5e-4, nesterov=True, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.2 * steps), (steps - step) / (0.8 * steps))
    )
    padded = nn.functional.pad(pictures, [2] * 4, "reflect")
    for _ in range(epochs):
        for rows in torch.randperm(len(pictures)).split(_BATCH):
            corners = torch.randint(5, (len(rows), 2)).tolist()
            batch = torch.stack(
                [padded[i, :, y : y + 32, x : x + 32] for i, (y, x) in zip(rows, corners, strict=True)]
            )
            batch[::2] = batch[::2].flip(3)
            loss = nn.functional.cross_entropy(
                _scores(network, batch, dtype), labels[rows], label_smoothing=0.1
            )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()


@torch.no_grad()
def predict(network: nn.Module, pictures: Tensor, dtype: torch.dtype) -> Tensor:
    """From each picture and its mirror image."""
    network.eval()
    parts = pictures.split(_BATCH)
    return torch.cat([_scores(network, p, dtype) + _scores(network, p.flip(3), dtype) for p in parts]).argmax(
        1
    )


def _scores(network: nn.Module, pictures: Tensor, dtype: torch.dtype) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16, enabled=dtype == torch.bfloat16):
        return network(pictures.contiguous(memory_format=torch.channels_last)).float() / 8
