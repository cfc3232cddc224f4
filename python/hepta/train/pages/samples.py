"""Clean samples, made on the CPU at twice the size that the networks see."""

import math
from collections.abc import Iterator
from random import Random
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from .clutter import figure
from .fonts import BODY, Pixels
from .typeset import BASELINE, HEIGHT, OVERHANG, Style, Typesetter

STRIP_WIDTH, MOST_LETTERS = 1024, 96
TILE_HEIGHT, TILE_WIDTH, MOST_LINES = 512, 768, 96

# A line of a tile: left, right, height of its middle at the left, slope, body. Spare rows are 0.
Lines: TypeAlias = NDArray[np.float32]
Strip = tuple[Pixels, str, int]  # a line's ink, its text, and where its picture ends
Tile = tuple[Pixels, Lines]


def strip(setter: Typesetter) -> Strip:
    """One line for the reader, or now and then something that only looks like one."""
    random = setter.random
    ink: Pixels = np.zeros((HEIGHT, STRIP_WIDTH), np.uint8)
    start = random.randint(4, 44)
    room = STRIP_WIDTH - start - 2 * OVERHANG - 60
    room = room if random.random() < 0.86 else random.randint(20, random.choice([120, room]))
    if random.random() < 0.015:
        ink[:, : start + room] = figure(random, start + room, HEIGHT)
        return ink, "", start + room
    style = setter.style()
    words = setter.fill(setter.writer.words(), style, room)
    line = setter.line(words, style, room * (random.random() < 0.35))
    text = " ".join(word.text for word in words)
    if start + line.shape[1] > STRIP_WIDTH - 16 or len(text) > MOST_LETTERS:
        return strip(setter)
    end = start + line.shape[1]
    ink[:, start:end] = line
    if random.random() < 0.03:
        x = random.choice([random.randrange(start), min(end + random.randrange(20), STRIP_WIDTH)])
        ink[:, x : x + random.randint(1, 5)] = 255
    return ink, text, min(end + random.randint(4, 50), STRIP_WIDTH)


class Sheet:
    """A window on a page that is being laid out. What falls outside it is not drawn."""

    def __init__(self, setter: Typesetter) -> None:
        self.setter, self.random = setter, setter.random
        self.ink: Pixels = np.zeros((TILE_HEIGHT, TILE_WIDTH), np.uint8)
        self.lines: list[tuple[float, ...]] = []
        low, high = self.random.choices([(10, 22), (6, 12), (20, 70)], [66, 14, 20])[0]
        self.body = math.exp(self.random.uniform(math.log(low), math.log(high)))
        self.style = setter.style()
        self.source = setter.writer.words()
        self.pitch = self.random.choice([self.random.uniform(1.55, 2.4)] * 3 + [3.2])
        self.justified = self.random.random() < 0.6

    def paste(self, ink: Pixels, x: int, y: int) -> None:
        ink = ink[max(-y, 0) :, max(-x, 0) :]
        under = self.ink[max(y, 0) :, max(x, 0) :][: ink.shape[0], : ink.shape[1]]
        np.maximum(under, ink[: under.shape[0], : under.shape[1]], out=under)

    def rule(self, x: float, y: float, width: float, height: float) -> None:
        shape = (max(int(height), 1), max(int(width), 1))
        self.paste(np.full(shape, self.random.choice([255, 255, 120]), np.uint8), int(x), int(y))

    def write(
        self,
        x: float,
        y: float,
        width: float,
        body: float,
        style: Style,
        align: float | None = 0,
        source: Iterator[str] | None = None,
    ) -> None:
        """A line on baseline y. `align` runs from 0, left, to 1, right; None justifies."""
        if not (-body < y < TILE_HEIGHT + 2 * body and x < TILE_WIDTH and x + width > 0):
            return
        scale = body / BODY
        words = self.setter.fill(source or self.source, style, width / scale)
        line = self.setter.line(words, style, width / scale if align is None else 0)
        length = (line.shape[1] - 2 * OVERHANG) * scale
        x += (width - length) * (align or 0)
        size = (max(round(line.shape[1] * scale), 1), round(HEIGHT * scale))
        small = np.asarray(Image.fromarray(line).resize(size, Image.Resampling.BILINEAR))
        top = round(y - BASELINE * scale)
        self.paste(small, round(x - OVERHANG * scale), top)
        self.lines.append((x, x + length, top + BASELINE * size[1] / HEIGHT - body / 2, 0, body))

    def paragraph(self, x: float, y: float, width: float, body: float) -> float:
        count, indent = self.random.randint(1, 12), self.random.choice([0, 0, 2, 3, -2]) * body
        for i in range(count):
            y += body * self.pitch
            inset = max(indent if i == 0 else -indent, 0)
            last = i == count - 1
            room = (width - inset) * (self.random.uniform(0.05, 1) if last else 1)
            align = None if self.justified and not last else 0
            self.write(x + inset, y, room, body, self.style, align)
        return y + body * self.pitch * self.random.choice([0, 0, 0.5, 1, 1, 2])

    def heading(self, x: float, y: float, width: float) -> float:
        body = self.body * self.random.choice([1, 1, 1.2, 1.4, 1.8, self.random.uniform(1, 4)])
        style, share = self.setter.style(), self.random.uniform(0.05, 1)
        align = self.random.choice([0, 0, 0.5, 0.5, 1])
        y += body * self.random.uniform(1.9, 3)
        source = self.setter.writer.words()
        if self.random.random() < 0.2:
            source, share = iter([str(self.random.randint(1, 300)), "m" * 99]), 4 * body / width
        self.write(x + width * (1 - share) * align, y, width * share, body, style, align, source)
        return y + body * self.random.uniform(0.5, 2.5)

    def table(self, x: float, y: float, width: float) -> float:
        body, random = self.body, self.random
        count = random.randint(2, max(2, min(int(width / body / 9), 7)))
        ruled, pitch = random.random() < 0.5, body * random.uniform(2.2, 3.6)
        aligns = [random.choice([0, 0, 0.5, 1]) for _ in range(count)]
        for _ in range(random.randint(1, 8)):
            for i, align in enumerate(aligns):
                left, room = x + i * width / count, max(width / count - 4 * body, body)
                if ruled:
                    self.rule(left, y, width / count, body / 9)
                    self.rule(left, y, body / 9, pitch)
                if random.random() < 0.85:
                    used = room * random.uniform(0.2, 1)
                    left += (body if ruled else 0) + (room - used) * align
                    self.write(left, y + (pitch + body) / 2, used, body, self.style, align)
            y += pitch
        return y + body

    def column(self, x: float, y: float, width: float, bottom: float) -> float:
        while y < bottom:
            luck = self.random.random()
            if luck < 0.66:
                y = self.paragraph(x, y, width, self.body * self.random.choice([1] * 7 + [0.8]))
            elif luck < 0.82:
                y = self.heading(x, y, width)
            elif luck < 0.88:
                y = self.table(x, y + self.body, width)
            elif luck < 0.92:
                self.rule(x, y + self.body, width * self.random.choice([0.3, 1]), self.body / 8)
                y += 1.5 * self.body
            elif luck < 0.97:
                height = self.random.randint(30, 300)
                drawn = figure(self.random, min(max(int(width), 30), TILE_WIDTH), height)
                self.paste(drawn, int(x), int(y + self.body))
                y += height + 1.5 * self.body
            else:
                y += self.random.uniform(50, 400)
        return y

    def page(self) -> None:
        body, random, uniform = self.body, self.random, self.random.uniform
        count = random.choice([1, 1, 2, 2, 2, 3, 4])
        gutter = body * random.choice([uniform(1.6, 3), uniform(2.5, 7)])
        each = body * (uniform(25, 95) if count == 1 else uniform(20, 46))
        width = count * each + (count - 1) * gutter
        x = uniform(*sorted([TILE_WIDTH - width - 120, 120]))
        y = uniform(-100, 0) if random.random() < 0.75 else uniform(0, 350)
        bottom = TILE_HEIGHT if random.random() < 0.8 else y + uniform(1, 400)
        if random.random() < 0.12:
            gap, thickness = uniform(1, 5) * body, uniform(1, 4)
            self.rule(x - gap, y, width + 2 * gap, thickness)
            for side in (x - gap, x + width + gap):
                self.rule(side, y, thickness, TILE_HEIGHT + 100)
        if count > 1 and random.random() < 0.4:
            y = self.column(x, y, width, y + uniform(1, 150))
        divided = random.random() < 0.1
        for i in range(count):
            left = x + i * (each + gutter)
            if divided and i:
                self.rule(left - gutter / 2, y + body, body / 9, TILE_HEIGHT)
            if left < TILE_WIDTH and left + each > 0:
                self.column(left, y, each, bottom)
        if random.random() < 0.15:
            self.edge(x, x + width)

    def edge(self, left: float, right: float) -> None:
        """The dark of the scanner's lid, beside the paper."""
        picture, uniform = Image.fromarray(self.ink), self.random.uniform
        side, text, way = self.random.choice([(-999, left, -1), (1999, right, 1)])
        top, foot = (text + way * uniform(self.body, 120) for _ in range(2))
        corners = [(side, 0), (top, 0), (foot, TILE_HEIGHT), (side, TILE_HEIGHT)]
        ImageDraw.Draw(picture).polygon(corners, self.random.randint(150, 255))
        self.ink = np.array(picture)


def line_table(lines: list[tuple[float, ...]]) -> Lines:
    table: Lines = np.zeros((MOST_LINES, 5), np.float32)
    table[: len(lines)] = np.reshape(lines, (-1, 5))
    return table


def tile(setter: Typesetter) -> Tile:
    """Part of a page for the finder."""
    random: Random = setter.random
    if random.random() < 0.04:
        return figure(random, TILE_WIDTH, TILE_HEIGHT), line_table([])
    sheet = Sheet(setter)
    sheet.page()
    if random.random() < 0.06:
        top = random.randrange(TILE_HEIGHT)
        band = sheet.ink[top : top + random.randint(30, 300), random.choice([0, 0, 300]) :]
        np.subtract(255, band, out=band)
    return (sheet.ink, line_table(sheet.lines)) if len(sheet.lines) <= MOST_LINES else tile(setter)
