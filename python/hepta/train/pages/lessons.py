"""What each network learns from: clean samples become pictures as hepta sees them, and targets."""

import math
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from . import nets
from .damage import each, resize, spoil, waves
from .fonts import BODY
from .samples import MOST_LETTERS, STRIP_WIDTH, TILE_HEIGHT, TILE_WIDTH, Strip, Tile
from .typeset import BASELINE, HEIGHT

Batch = list[Tensor]


def places(like: Tensor, rows: int, columns: int) -> tuple[Tensor, Tensor]:
    """The x and y, in pixels of `like`, of the centres of a grid laid over it."""
    x = (torch.arange(columns, device=like.device) + 0.5) * (like.shape[3] / columns)
    y = (torch.arange(rows, device=like.device) + 0.5) * (like.shape[2] / rows)
    return x.view(1, 1, 1, -1), y.view(1, 1, -1, 1)


def look_up(ink: Tensor, x: Tensor, y: Tensor, outside: str = "zeros") -> Tensor:
    grid = torch.broadcast_tensors(x * (2 / ink.shape[3]) - 1, y * (2 / ink.shape[2]) - 1)
    return F.grid_sample(
        ink, torch.stack(grid, -1)[:, 0], padding_mode=outside, align_corners=False
    )


class Reading:
    """The reader's lesson: the text of a line, by connectionist temporal classification."""

    def __init__(self, alphabet: str) -> None:
        self.codes = {letter: code for code, letter in enumerate(alphabet, 1)}
        self.outputs = nets.FRAMES * (len(alphabet) + 1)

    def collate(self, strips: list[Strip]) -> Batch:
        labels: NDArray[np.int64] = np.zeros((len(strips), MOST_LETTERS), np.int64)
        for row, (_, text, _) in zip(labels, strips, strict=True):
            row[: len(text)] = [self.codes[letter] for letter in text]
        ink, _, ends = zip(*strips, strict=True)
        return [torch.from_numpy(np.array(part)) for part in (ink, labels, ends)]

    def prepare(self, batch: Batch, random: Random, clean: bool) -> Batch:
        ink, labels, ends = batch[0][:, None] / 255, batch[1], batch[2].view(-1, 1, 1, 1)
        x, y = places(ink, HEIGHT, STRIP_WIDTH)
        if clean:
            # The finder's errors of size and place, and the widths and slants of other fonts.
            size = torch.exp(torch.randn_like(each(ink, 0, 1)).clamp(-2.5, 2.5) * 0.075)
            width = torch.minimum(size * each(ink, 0.88, 1.14), STRIP_WIDTH / ends)
            slant = each(ink, -0.05, 0.2) * (each(ink, 0, 1) < 0.1)
            drift = waves(ink[:, :, :1], 300) * each(ink, 0, 1.5) + each(ink, -2.5, 2.5)
            middle = BASELINE - BODY / 2
            x, y = (x + (y - middle) * slant) / width, (y - middle + drift) / size + middle
            ends = ends * width
            pitch = BODY * (1.52 + each(ink, 0, 1.1) ** 2)
            page = look_up(ink, x, y)
            for side in (-1, 1):
                beside = look_up(ink.roll(side, 0), x, y + side * pitch)
                page = torch.maximum(page, beside * (each(ink, 0, 1) < 0.8))
            rise = each(ink, -30, 30) * (each(ink, 0, 1) < 0.5)
            back = look_up(page.roll(2, 0).flip(3), x, y + rise, "reflection")
            # A line that only shows through from the back is no text.
            absent = each(ink, 0, 1) < 0.025
            page = torch.where(absent, page.flip(3) * each(ink, 0.15, 0.7), page)
            labels = labels * ~absent.view(-1, 1)
            ink = spoil(page, back, random, BODY, 0)
        else:
            ink = look_up(ink, x, y + each(ink, -2, 2), "border")
        grey = 1 - resize(ink, HEIGHT // 2, STRIP_WIDTH // 2, smooth=random.random() < 0.7)
        inside = places(batch[0][:, None], 1, STRIP_WIDTH // 2)[0] < ends
        return [nets.standardise(grey, inside.float()).half(), labels]

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        scores = output.reshape(len(output), -1, self.outputs // nets.FRAMES).float().log_softmax(2)
        lengths = (batch[1] > 0).sum(1).tolist()
        frames = [scores.shape[1]] * len(scores)
        total = F.ctc_loss(scores.transpose(0, 1), batch[1], frames, lengths, 0, "sum", True)
        return total / max(sum(lengths), 1)


class Finding:
    """The finder's lesson: the middle and body of each line, and which way up the page is."""

    outputs = nets.FINDER_OUTPUTS

    def collate(self, tiles: list[Tile]) -> Batch:
        return [torch.from_numpy(np.array(part)) for part in zip(*tiles, strict=True)]

    def prepare(self, batch: Batch, random: Random, clean: bool) -> Batch:
        ink, lines = batch[0][:, None] / 255, batch[1]
        turns = random.choices(range(nets.TURNS), [88, 3, 6, 3])[0]
        tilt = each(ink, -1, 1) ** 3 * random.choice([0, 0.03, 0.03, 0.08, 0.3])
        angle, zoom = tilt + turns * math.pi / 2, each(ink, 0.85, 1.1)
        bend, phase = each(ink, 0, 4) * (random.random() < 0.3), each(ink, 0, 7)

        def source(rows: int, columns: int) -> tuple[Tensor, Tensor]:
            x, y = places(ink, rows, columns)
            x, y = (x - TILE_WIDTH / 2) * zoom, (y - TILE_HEIGHT / 2) * zoom
            y = y + bend * torch.sin(x / 130 + phase)
            across, down = x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()
            return across + TILE_WIDTH / 2, down + TILE_HEIGHT / 2

        page = look_up(ink, *source(TILE_HEIGHT, TILE_WIDTH), "zeros" if clean else "border")
        if clean:
            other = torch.where(each(ink, 0, 1) < 0.6, page, page.roll(1, 0))
            shift = (random.choice([0, 0, random.randint(-20, 20)]), random.randint(-200, 200))
            back = other.flip(2 if turns % 2 else 3).roll(shift, (2, 3))
            page = spoil(page, back, random, 14, 10)
        grey = 1 - resize(page, TILE_HEIGHT // 2, TILE_WIDTH // 2, smooth=random.random() < 0.7)
        picture = nets.standardise(grey) * each(ink, 0.35, 1.6).clamp(max=1)

        x, y = source(TILE_HEIGHT // 4, TILE_WIDTH // 8)
        left, right, middle, slope, body = lines[:, :, :, None, None].unbind(2)
        offset = middle + slope * (x - left) - y
        reach = (0.2 * body).clamp(min=4)
        within = (x > left - reach) & (x < right + reach) & (body > 0)
        distance, nearest = torch.where(within, offset.abs(), 999).min(1, keepdim=True)
        body = body.expand_as(offset).gather(1, nearest).clamp(min=1)
        seen = (x > 0) & (x < TILE_WIDTH) & (y > 0) & (y < TILE_HEIGHT)
        # Soft at the band's edge, where a hard answer would be a toss of a coin.
        on_line = (((0.3 * body).clamp(min=2.6) - distance) / 2 + 0.5).clamp(0, 1) * seen
        planes = [
            on_line,
            (offset.gather(1, nearest) / body).clamp(-1, 1),
            torch.log2(body / zoom / 2 / nets.USUAL_BODY),
        ]
        targets = F.pixel_unshuffle(torch.cat(planes, 1), 4).permute(0, 2, 3, 1)
        return [picture.half(), targets.half(), torch.full_like(ink[:, 0, 0, 0], turns).long()]

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        score, offset, size, turn = output.float().split(nets.SPOTS, 3)
        on_line, true_offset, true_size = batch[1].float().split(nets.SPOTS, 3)
        upright = (batch[2] == 0).view(-1, 1, 1, 1)
        found = F.binary_cross_entropy_with_logits(score, on_line, reduction="none")
        # Most spots are easy; the ends of lines and the gaps between columns are not.
        found = found * (0.3 + 2 * (score.detach().sigmoid() - on_line).abs())
        errors = (offset - true_offset).abs() + (size - true_size).abs()
        lines = ((found * 4 + errors * on_line) * upright).mean()
        turned = turn.log_softmax(3).gather(3, batch[2].view(-1, 1, 1, 1).expand_as(turn[..., :1]))
        # Where there is no text the answer is "any", so that a page's cells can simply be summed.
        text = on_line.amax(3, keepdim=True)
        undecided = turn.log_softmax(3).mean(3, keepdim=True) + math.log(nets.TURNS)
        return lines - 0.1 * (turned * text + 0.2 * undecided * (1 - text)).mean()
