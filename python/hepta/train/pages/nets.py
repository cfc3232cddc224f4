"""The form of both networks, and their files. src/nets/convnet.c is the same forward pass."""

from typing import Any

import torch
from torch import Tensor, nn

Config = dict[str, Any]

# A layer of the stem is: channels, then kernel, stride and padding, each as rows and columns.
FINDER: Config = {
    "stem": [
        [16, 4, 4, 2, 2, 1, 1],
        [48, 3, 3, 2, 2, 1, 1],
        [64, 3, 3, 1, 2, 1, 1],
        [96, 3, 3, 2, 2, 1, 1],
    ],
    "blocks": 4,
    "block_kernel": [3, 3],
}
READER: Config = {
    "stem": [
        [32, 4, 4, 2, 2, 1, 1],
        [64, 3, 3, 2, 2, 1, 1],
        [64, 3, 3, 1, 1, 1, 1],
        [96, 3, 3, 2, 1, 1, 1],
        [256, 4, 4, 4, 2, 0, 1],
    ],
    "blocks": 6,
    "block_kernel": [1, 3],
}

# Each of the finder's cells, 8 rows by 16 columns, has 4 x 4 spots. It gives three planes of
# them (is this the middle of a line, the offset to that middle, the body), then four scores for
# the quarter turns, anticlockwise, by which the page has been turned.
SPOTS, TURNS, USUAL_BODY = 16, 4, 8
FINDER_OUTPUTS = 3 * SPOTS + TURNS
# Each of the reader's cells, 8 columns wide, gives two frames of scores: none, then the alphabet.
FRAMES = 2


def normed(inputs: int, layer: list[int]) -> nn.Sequential:
    conv = nn.Conv2d(inputs, layer[0], layer[1:3], layer[3:5], layer[5:7], bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(layer[0], momentum=0.03))


class ConvNet(nn.Module):  # type: ignore[misc]
    """Strided convolutions, residual blocks and a linear head."""

    def __init__(self, config: Config, outputs: int) -> None:
        super().__init__()
        widths = [1] + [layer[0] for layer in config["stem"]]
        self.stem = nn.ModuleList(map(normed, widths, config["stem"]))
        rows, columns = config["block_kernel"]
        layer = [widths[-1], rows, columns, 1, 1, rows // 2, columns // 2]
        self.blocks = nn.ModuleList(normed(widths[-1], layer) for _ in range(2 * config["blocks"]))
        for second in self.blocks[1::2]:
            nn.init.constant_(second[1].weight, 0.2)
        self.head = nn.Conv2d(widths[-1], outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        """[batch, 1, rows, columns] -> [batch, cell rows, cell columns, outputs]"""
        for layer in self.stem:
            x = layer(x).relu_()
        for first, second in zip(self.blocks[::2], self.blocks[1::2], strict=True):
            x = x + second(first(x).relu_())
        return self.head(x).permute(0, 2, 3, 1)

    def layers(self) -> dict[str, nn.Sequential]:
        return {n: m for n, m in self.named_modules() if isinstance(m, nn.Sequential)}

    def export(self) -> dict[str, Tensor]:
        """Weights with the norms folded in. `mean` and `spread` serve only to unfold them."""
        tensors = {"head.weight": self.head.weight, "head.bias": self.head.bias}
        for name, (conv, norm) in self.layers().items():
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            tensors[f"{name}.weight"] = conv.weight * scale[:, None, None, None]
            tensors[f"{name}.bias"] = norm.bias - norm.running_mean * scale
            tensors[f"{name}.mean"], tensors[f"{name}.spread"] = norm.bias, norm.weight.abs()
        return {name: t.detach().half().contiguous().cpu() for name, t in tensors.items()}

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def restore(self, tensors: dict[str, Tensor]) -> None:
        tensors = {name: tensor.float() for name, tensor in tensors.items()}
        self.head.weight.copy_(tensors["head.weight"])
        self.head.bias.copy_(tensors["head.bias"])
        for name, (conv, norm) in self.layers().items():
            mean, spread = tensors[f"{name}.mean"], tensors[f"{name}.spread"].clamp(min=1e-3)
            weight = tensors[f"{name}.weight"]
            # A norm undoes any scale of its filter, so give each the length that training suits.
            scale = 1 / weight.flatten(1).norm(dim=1).clamp(min=1e-6)
            conv.weight.copy_(weight * scale[:, None, None, None])
            norm.weight.copy_(spread)
            norm.bias.copy_(mean)
            norm.running_mean.copy_((mean - tensors[f"{name}.bias"]) * scale)
            norm.running_var.copy_(((spread * scale).square() - norm.eps).clamp(min=0))


def standardise(grey: Tensor, inside: Tensor | None = None) -> Tensor:
    """Pictures from 0 to 1 as the networks take them: about their mean, within -1 and 1, and 0
    where not `inside`."""
    inside = torch.ones_like(grey) if inside is None else inside.expand_as(grey)
    mean = (grey * inside).sum((2, 3), keepdim=True) / inside.sum((2, 3), keepdim=True)
    centred = (grey - mean) * inside
    return centred / centred.abs().amax((2, 3), keepdim=True).clamp(min=0.2)
