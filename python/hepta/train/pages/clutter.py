"""What a page holds besides text: photographs, drawings, hatching and bar codes."""

from random import Random

import numpy as np
from PIL import Image, ImageDraw

from .fonts import Pixels


def clouds(random: Random, width: int, height: int) -> Pixels:
    """Noise at every scale, which is how a photograph looks to a reader of text."""
    noise = np.random.default_rng(random.getrandbits(32))
    field, roughness = noise.standard_normal((3, 3), np.float32), random.uniform(0.45, 0.95)
    for step, shrink in enumerate((64, 32, 16, 8, 4, 2, 1)):
        size = (width // shrink + 2, height // shrink + 2)
        field = np.array(Image.fromarray(field).resize(size, Image.Resampling.BILINEAR))
        field += noise.standard_normal(field.shape, np.float32) * roughness**step
    field = field[:height, :width] * random.choice([20, 40, 80, 900]) + random.uniform(40, 200)
    return field.clip(0, 255).astype(np.uint8)


def figure(random: Random, width: int, height: int) -> Pixels:
    kind = random.choices(["photograph", "drawing", "hatching", "bars"], [4, 4, 3, 1])[0]
    blank: Pixels = np.zeros((height, width), np.uint8)
    picture = Image.fromarray(clouds(random, width, height) if kind == "photograph" else blank)
    pen, uniform = ImageDraw.Draw(picture), random.uniform
    if kind == "bars":
        for bar in range(0, width, random.randint(3, 8)):
            pen.line([bar, 0, bar, height], 255 * (random.random() < 0.6), random.randint(1, 5))
        return np.asarray(picture)
    for _ in range(random.randint(2, 25)):
        x, y, reach = uniform(0, width), uniform(0, height), uniform(8, max(width, height) / 2)
        shade = random.randrange(256) if kind == "photograph" else 255
        points = [(x + uniform(-reach, reach), y + uniform(-reach, reach)) for _ in range(4)]
        shape, thickness = random.random(), random.randint(1, 4)
        if kind == "hatching":
            (dx, dy), (ex, ey) = [(uniform(-n, n), uniform(-n, n)) for n in (40, 6)]
            for i in range(random.randint(4, 40)):
                x, y = x + ex + uniform(-1, 1), y + ey + uniform(-1, 1)
                pen.line([x, y, x + dx + i % 3, y + dy], shade, min(thickness, 2))
        elif shape < 0.4:
            box = [x, y, x + reach, y + uniform(8, reach + 8)]
            pen.arc(box, uniform(0, 360), uniform(0, 360), shade, thickness)
        elif shape < 0.8:
            pen.line(points, shade, thickness)
        else:
            pen.polygon(points, shade)
    return np.asarray(picture)
