"""Spoils a batch of clean ink [batch, 1, rows, columns], 0 to 1, on the training device.

One recipe serves a whole batch, with a strength for each picture; training mixes many batches."""

import math
from random import Random

import torch
from torch import Tensor
from torch.nn import functional as F


def each(like: Tensor, low: float, high: float) -> Tensor:
    """A random number for each picture."""
    return torch.empty(len(like), 1, 1, 1, device=like.device).uniform_(low, high)


def resize(x: Tensor, rows: int, columns: int, smooth: bool = True) -> Tensor:
    shrinking = smooth and rows < x.shape[2]
    return F.interpolate(x, (rows, columns), mode="bilinear", antialias=shrinking)


def blur(x: Tensor, sigma: float, power: int = 2, stretch: float = 1) -> Tensor:
    """Gaussian, or with a high power nearly a box."""

    def spread(size: int, width: float) -> Tensor:
        place = torch.arange(size, device=x.device, dtype=x.dtype)
        return (((place[:, None] - place) / width) ** power * -0.5).softmax(1)

    return spread(x.shape[2], sigma / stretch) @ (x @ spread(x.shape[3], sigma * stretch).T)


def smear(x: Tensor, length: float, angle: float) -> Tensor:
    """The blur of a moving camera."""
    steps = range(-round(length / 2), round(length / 2) + 1)
    shifts = [(round(i * math.sin(angle)), round(i * math.cos(angle))) for i in steps]
    return sum(x.roll(shift, (2, 3)) for shift in shifts) / len(shifts)


def defocus(x: Tensor, random: Random, pixel: float) -> Tensor:
    sigma = random.uniform(0.5, 3.4) * pixel
    kind = random.choices(["gauss", "box", "disc", "motion"], [55, 17, 13, 15])[0]
    if kind == "box":
        return blur(x, 1.4 * sigma, 8, random.choice([1, 1, random.uniform(0.75, 1.3)]))
    if kind == "disc":
        return (blur(x, 1.35 * sigma, 8, 1.35) + blur(x, 1.35 * sigma, 8, 1 / 1.35)) / 2
    if kind == "motion":
        x = blur(x, random.uniform(0.3, 1.8) * pixel)
        return smear(x, random.uniform(3, 9) * pixel, random.uniform(0, math.pi))
    return blur(x, sigma)


def waves(like: Tensor, length: float) -> Tensor:
    """Smooth noise that changes over about `length` pixels."""
    rows, columns = like.shape[2:]
    shape = (len(like), 1, int(rows / length) + 2, int(columns / length) + 2)
    return resize(torch.randn(shape, device=like.device), rows, columns, smooth=False)


def grow(x: Tensor, by: int) -> Tensor:
    """Makes what is high `by` pixels wider."""
    return F.max_pool2d(F.pad(x, (by // 2, by - by // 2) * 2, mode="replicate"), by + 1, 1)


def cover(ink: Tensor, more: Tensor) -> Tensor:
    return ink + more - ink * more


def jpeg(x: Tensor, step: float) -> Tensor:
    """Rounds the cosine transform of each 8 x 8 block."""
    rows, columns = x.shape[2:]
    k = torch.arange(8, device=x.device)
    basis = (
        torch.cos((k + 0.5) * k[:, None] * math.pi / 8) * torch.where(k == 0, 8**-0.5, 0.5)[:, None]
    )
    basis = torch.kron(basis, basis)
    steps = (step * (1 + 0.5 * (k + k[:, None]))).flatten()
    padded = F.pad(x, (0, -columns % 8, 0, -rows % 8), mode="replicate")
    blocks = F.pixel_unshuffle(padded, 8).permute(0, 2, 3, 1)
    blocks = ((blocks @ basis.T / steps).round() * steps) @ basis
    return F.pixel_shuffle(blocks.permute(0, 3, 1, 2), 8)[:, :, :rows, :columns].clamp(0, 1)


def contest(ink: Tensor, back: Tensor, random: Random, pixel: float) -> Tensor:
    """The contest's steps in any order. `pixel` is the size here of one of its pixels."""
    steps = {"weight": 0.5, "salt": 0.65, "pepper": 0.5, "ghost": 0.6, "blur": 0.85, "soften": 0.15}
    chosen = [step for step, chance in steps.items() if random.random() < chance]
    if random.random() < 0.5:
        random.shuffle(chosen)
    if "ghost" in chosen and random.random() < 0.45:
        chosen.append(chosen.pop(chosen.index("ghost")))
    for step in chosen:
        if step == "weight" and random.random() < 0.75:
            ink = torch.lerp(ink, grow(ink, random.choice([1, 1, 2, 2, 3])), min(pixel, 1))
        elif step == "weight":
            ink = torch.lerp(ink, -grow(-ink, 1), min(pixel, 1) * 0.9)
        elif step == "salt":
            ink = ink * (torch.rand_like(ink) > each(ink, 0.02, 0.5))
        elif step == "pepper":
            specks = (torch.rand_like(ink) < each(ink, 0.03, 0.27) ** 2).float()
            if random.random() < 0.2:
                specks = grow(specks * (torch.rand_like(ink) < 0.3), 1)
            ink = torch.maximum(ink, specks * min(pixel + 0.2, 1))
        elif step == "ghost":
            pale = back * each(ink, 0.08, 0.4)
            if random.random() < 0.25:
                pale = pale * (torch.rand_like(ink) > each(ink, 0, 0.4))
            blend = random.choice([cover, cover, torch.maximum, None])
            ink = blend(ink, pale) if blend else ink * each(ink, 0.7, 0.9) + pale * 0.7
        elif step == "blur":
            ink = defocus(ink, random, pixel)
        else:
            ink = blur(ink, random.uniform(0.4, 1.2) * pixel)
    return ink.clamp(0, 1)


def scanner(ink: Tensor, back: Tensor, random: Random, body: float) -> Tensor:
    """Worn type on real paper, scanned in grey or in black and white."""
    chance, uniform = random.random, random.uniform
    ink = blur(ink, max(body * uniform(0.01, 0.05), 0.3))
    two_tone = body > 11 and chance() < 0.55
    if two_tone or body > 9 and chance() < 0.4:
        rough = waves(ink, max(body * uniform(0.05, 0.2), 1)) * each(ink, 0, 0.3)
        pressure = waves(ink, body * uniform(0.5, 4)) * each(ink, 0, 0.18)
        level = each(ink, 0.22, 0.62) * ink.amax((2, 3), keepdim=True).clamp(min=0.5)
        ink = ((ink * (1 + rough + pressure) - level) * (99 if two_tone else 4) + 0.5).clamp(0, 1)
    if chance() < 0.4:
        dust = waves(ink, max(body * uniform(0.08, 0.3), 1)) > each(ink, 2.3, 3.6)
        ink = torch.maximum(ink, dust.float())
    if two_tone:
        return ink
    if chance() < 0.15:
        ink = ink * (waves(ink, body * uniform(0.2, 5)) * 0.2 + 0.8).clamp(0.2, 1)
    if chance() < 0.3:
        ink = cover(ink, blur(back, body * uniform(0.02, 0.15)) * each(ink, 0.03, 0.3))
    ink = ink * each(ink, 0.45, 1)
    if chance() < 0.6:
        shade = waves(ink, body * uniform(2, 30)) * each(ink, 0, 0.12) + each(ink, 0, 0.35)
        ink = cover(ink, shade.clamp(0, 0.6))
    ink = ink + torch.randn_like(ink) * each(ink, 0, 0.24) ** 2
    return (jpeg(ink, uniform(0.01, 0.1)) if chance() < 0.4 else ink).clamp(0, 1)


def screen(ink: Tensor, random: Random) -> Tensor:
    """Crisp text in any two shades."""
    ink = ((ink - 0.45) * each(ink, 1, 1.7) + 0.45).clamp(0, 1) ** each(ink, 0.6, 1.3)
    ink = ink * each(ink, 0.4, 1.3).clamp(max=1)
    return jpeg(ink, random.uniform(0.01, 0.06)) if random.random() < 0.2 else ink


def spoil(ink: Tensor, back: Tensor, random: Random, body: float, finest: float) -> Tensor:
    """Damages ink whose text is `body` high, at a resolution of its own, no coarser than to leave
    a body of `finest`. `back` is what may show through. The result is no larger than `ink`."""
    kind = random.choices(["contest", "scanner", "screen"], [56, 34, 10])[0]
    wanted = {
        "contest": random.uniform(19, 28),
        "scanner": random.choice([random.uniform(8, 16), random.uniform(14, 28), 28]),
        "screen": random.choice([random.uniform(5.5, 10), random.uniform(6, 28)]),
    }[kind]
    native = min(max(wanted, finest), body)
    size = [round(length * native / body) for length in ink.shape[2:]]
    ink, back = resize(ink, *size), resize(back, *size)
    if kind == "contest":
        return contest(ink, back, random, native / 24 * random.uniform(0.85, 1.1))
    ink = scanner(ink, back, random, native) if kind == "scanner" else screen(ink, random)
    return torch.where(each(ink, 0, 1) < (0.3 if kind == "screen" else 0.03), 1 - ink, ink)
