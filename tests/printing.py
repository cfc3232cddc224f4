"""Pages made on the spot with Pillow, which shares no code with hepta's generator."""

import functools
import struct
import subprocess
import textwrap
import zlib

import jiwer
from PIL import Image, ImageDraw, ImageFont
from support import hepta, json_lines

NOTICE = "The ferry leaves Pier 7 at 21:45 (weather permitting)."
TITLE = "A Short Account of the Island and of Its Two Lighthouses"
LEFT = (
    "The northern light was built of granite in 1824, and it stood for ninety years before the sea "
    "took the cliff from under it. Its keepers grew potatoes behind a wall, kept two goats, and "
    "rowed to the village once a week for letters and lamp oil."
)
RIGHT = (
    "Nobody lives at the southern light now. A cable brings power from the mainland, a small "
    "machine turns the lens, and an engineer comes every spring to paint the railings and to count "
    "the birds that have made their nests on the gallery."
)

CONTEST_LETTERS = jiwer.Compose(
    [
        jiwer.SubstituteRegexes({"-": ""}),
        jiwer.RemoveWhiteSpace(),
        jiwer.RemoveMultipleSpaces(),
        jiwer.Strip(),
        jiwer.ReduceToListOfListOfChars(),
    ]
)


def cer(truths, guesses):
    return jiwer.cer(truths, guesses, CONTEST_LETTERS, CONTEST_LETTERS)


@functools.cache
def font(size, family="DejaVu Serif"):
    path = subprocess.check_output(["fc-match", "-f", "%{file}", family], text=True)
    return ImageFont.truetype(path, size)


def printed(text=NOTICE, size=32, family="DejaVu Serif", margin=40):
    face, spacing = font(size, family), size // 3
    box = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox((0, 0), text, face, spacing=spacing)
    page = Image.new("L", (box[2] + 2 * margin, box[3] + 2 * margin), 255)
    ImageDraw.Draw(page).text((margin, margin), text, 0, face, spacing=spacing)
    return page


def two_columns():
    page = Image.new("L", (1700, 900), 255)
    pen = ImageDraw.Draw(page)
    pen.text((850, 110), TITLE, 0, font(46), anchor="mm")
    for x, text in ((120, LEFT), (900, RIGHT)):
        pen.text((x, 200), textwrap.fill(text, 40), 0, font(32), spacing=14)
    return page


def huge_png():
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 40000, 40000, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(99))) + chunk(b"IEND")
    )


def saved(picture, path, **options):
    picture.save(path, **options)
    return path


def read_all(*args, **more):
    return json_lines(hepta("run", "pages", *args, "--json", **more).stdout)


def read(picture, folder, *flags):
    return read_all(saved(picture, folder / "page.png"), *flags)[0]


def words_of(answer, page=0):
    return [word for line in answer["pages"][page]["lines"] for word in line["words"]]


def accuracy(task, dataset, folder, *flags):
    """The report on hepta's own answers."""
    answers = folder / f"{task}.json"
    hepta("run", task, dataset, "-o", answers, *flags)
    return json_lines(hepta("score", task, dataset, answers, "--json").stdout)[0]
