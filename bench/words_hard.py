"""Writes a harder copy of a Word Magic data set: python bench/words_hard.py DATASET COPY

The contest's pictures are surreal, with things merged, oddly coloured or partly missing. Each
picture here is warped, recoloured, blended with its own mirror image and partly painted over.
"""

import json
import shutil
import sys
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

SIDE = 512


def warp(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    y, x = np.mgrid[:SIDE, :SIDE]
    length, phase = random.uniform(14, 30, 2), random.uniform(0, 7, 2)
    rows = (y + 13 * np.sin(x / length[0] + phase[0])).clip(0, SIDE - 1).astype(int)
    columns = (x + 13 * np.sin(y / length[1] + phase[1])).clip(0, SIDE - 1).astype(int)
    return Image.fromarray(np.asarray(picture)[rows, columns])


def recolour(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    colours = np.array(picture.convert("HSV"))
    colours[..., 0] += np.uint8(random.integers(40, 216))
    return Image.frombytes("HSV", picture.size, colours.tobytes()).convert("RGB")


def hide(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    pen = ImageDraw.Draw(picture)
    for _ in range(7):
        x, y = random.uniform(0, SIDE, 2)
        width, height = random.uniform(18, 60, 2)
        colour = tuple(random.integers(0, 256, 3).tolist())
        pen.ellipse((x - width, y - height, x + width, y + height), colour)
    return picture.filter(ImageFilter.GaussianBlur(1))


def harden(path: Path, seed: int) -> Image.Image:
    random = np.random.default_rng(seed)
    picture = recolour(warp(Image.open(path).convert("RGB").resize((SIDE, SIDE)), random), random)
    mirrored = picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    return hide(Image.blend(picture, mirrored, 0.3), random)


def write_copy(source: Path, copy: Path) -> None:
    shutil.copytree(source, copy, copy_function=shutil.copyfile)
    for metadata in sorted(copy.rglob("metadata.json")):
        metadata.parent.chmod(0o755)
        name = Path(json.loads(metadata.read_text()).get("image_path", "image.png")).name
        path = metadata.with_name(name)
        harden(path, zlib.crc32(bytes(path.relative_to(copy)))).save(path, quality=92)


if __name__ == "__main__":
    write_copy(Path(sys.argv[1]), Path(sys.argv[2]))
