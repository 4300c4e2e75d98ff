"""The peer for training: the same network and method in plain float32 PyTorch."""

from itertools import pairwise

import torch
from torch import Tensor, nn


def train(
    data: Tensor, widths: list[int], rbms: list[dict], epochs: int, batch_size: int, rate: float
) -> nn.Module:
    """The result maps pixels to the logits of their reconstruction."""
    encoder: list[nn.Module] = []
    decoder: list[nn.Module] = []
    inputs = data
    for (n_in, n_out), settings in zip(pairwise(widths), rbms, strict=True):
        is_code = n_out == widths[-1]
        up, down = _pretrain(inputs, nn.Linear(n_in, n_out), nn.Linear(n_out, n_in), settings, is_code)
        encoder += [up] if is_code else [up, nn.Sigmoid()]
        decoder = [down, nn.Sigmoid(), *decoder]
        with torch.no_grad():
            inputs = up(inputs).sigmoid()
    network = nn.Sequential(*encoder, *decoder[:-1])

    optimizer = torch.optim.Adam(network.parameters(), rate, betas=(0.9, 0.99), fused=True)
    steps = epochs * -(-len(data) // batch_size)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.05 * steps), (steps - step) / (0.95 * steps))
    )
    for _ in range(epochs):
        for rows in torch.randperm(len(data)).split(batch_size):
            batch = data[rows]
            loss = nn.functional.binary_cross_entropy_with_logits(network(batch), batch, reduction="sum")
            optimizer.zero_grad()
            (loss / len(batch)).backward()
            optimizer.step()
            schedule.step()
    return network


@torch.no_grad()
def _pretrain(
    data: Tensor, up: nn.Linear, down: nn.Linear, settings: dict, is_code: bool
) -> tuple[nn.Linear, nn.Linear]:
    weight = up.weight.normal_(std=settings["initial_scale"])
    parameters = [weight, down.bias.copy_(data.mean(0).logit(0.001)), up.bias.zero_()]
    optimizer = torch.optim.SGD(parameters, settings["learning_rate"], momentum=0.5, fused=True)
    activation = (lambda drive: drive) if is_code else torch.sigmoid
    for epoch in range(settings["epochs"]):
        optimizer.param_groups[0]["momentum"] = 0.5 if epoch < settings["momentum_after"] else 0.9
        for rows in torch.randperm(len(data)).split(100):
            visible = data[rows]
            hidden = activation(up(visible))
            states = (
                hidden + torch.randn_like(hidden) if is_code else (torch.rand_like(hidden) < hidden).float()
            )
            model_visible = torch.addmm(down.bias, states, weight).sigmoid_()
            model_hidden = activation(up(model_visible))
            decay, share = settings["weight_decay"], 1 / len(rows)
            weight.grad = torch.addmm(weight, model_hidden.T, model_visible, beta=decay, alpha=share)
            weight.grad.addmm_(hidden.T, visible, alpha=-share)
            down.bias.grad, up.bias.grad = (model_visible - visible).mean(0), (model_hidden - hidden).mean(0)
            optimizer.step()
    down.weight.copy_(weight.T)
    return up, down
