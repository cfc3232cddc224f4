"""Sets clean lines of text: ink is 255 and paper 0."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np

from .fonts import BODY, FAMILIES, OLD_STYLE, RAISED, SMALL_CAPITAL, Face, Glyph, Pixels
from .material import Material
from .prose import Writer

HEIGHT, BASELINE = 64, 46  # of a line's picture: twice what the reader sees
OVERHANG = 12  # room at each end for ink that leans out


@dataclass
class Style:
    face: Face
    others: list[Face]  # of its family, for emphasis
    tracking: float  # pixels between letters
    space: float
    antique: bool  # a thin space before tall punctuation, and a wide one after a sentence
    ligatures: bool
    old_digits: bool
    small_capitals: float  # the share of words so set
    wobble: float  # of a glyph's height, as from worn type


@dataclass
class Word:
    text: str
    glyphs: list[tuple[float, Glyph]]  # each with its offset
    width: float


class Typesetter:
    def __init__(self, material: Material, alphabet: str, random: Random) -> None:
        self.random = random
        self.writer = Writer(material.corpus, alphabet, random)
        self.families: dict[int, list[Face]] = {}
        for face in material.faces:
            self.families.setdefault(face.family, []).append(face)

    def style(self) -> Style:
        chance, uniform = self.random.random, self.random.uniform
        weights = [FAMILIES[family][0] for family in self.families]
        family = self.random.choices(list(self.families.values()), weights)[0]
        plain = [face for face in family if face.plain]
        face = self.random.choice(plain if plain and chance() < 0.62 else family)
        tracking = self.random.choices([0, uniform(-1.2, 2.5), uniform(2, 9)], [55, 41, 4])[0]
        return Style(
            face,
            family,
            tracking,
            space=max(face.glyphs[" "].advance * uniform(0.85, 1.15), 10) + 1.5 * max(tracking, 0),
            antique=chance() < 0.15,
            ligatures=chance() < 0.5 and tracking < 2,
            old_digits=chance() < 0.25,
            small_capitals=self.random.choices([0, 0.25, 1], [94, 4, 2])[0],
            wobble=0.7 if chance() < 0.12 else 0,
        )

    def word(self, text: str, style: Style) -> Word:
        chance = self.random.random
        face = self.random.choice(style.others) if chance() < 0.02 else style.face
        text = "".join(letter for letter in text if letter in face.glyphs) or "a"
        names = list(text)
        if chance() < style.small_capitals and text[0].isupper() or style.small_capitals == 1:
            names = [SMALL_CAPITAL + name if "a" <= name <= "z" else name for name in names]
        elif style.ligatures and "f" in text and "ffi" in face.glyphs and "ff" in face.glyphs:
            names = re.findall("ffi|ff|fi|fl|.", text)
        elif style.ligatures and "f" in text and "fi" in face.glyphs and "fl" in face.glyphs:
            names = re.findall("fi|fl|.", text)
        if style.old_digits and OLD_STYLE + "0" in face.glyphs:
            names = [OLD_STYLE + name if "0" <= name[0] <= "9" else name for name in names]
        if chance() < 0.003:
            text += str(self.random.randint(1, 9))
            names.append(RAISED + text[-1])

        glyphs, x, before = [], 0.0, ""
        for name in names:
            x += face.kerning.get(before + name, 0)
            if style.antique and (before == "“" or before and name in ";:?!"):
                x += 7
            glyphs.append((x, face.glyphs[name]))
            x += face.glyphs[name].advance + style.tracking
            before = name
        return Word(text, glyphs, x)

    def fill(self, source: Iterator[str], style: Style, width: float) -> list[Word]:
        """As many words as fit, and at times the start of one more."""
        words: list[Word] = []
        while True:
            word = self.word(next(source), style)
            if word.width > width:
                keep = int(len(word.text) * width / word.width) - 2
                if not words or keep > 1 and word.text.isalpha() and self.random.random() < 0.25:
                    ending = "-" if words else ""
                    words.append(self.word(word.text[: max(keep, 1)] + ending, style))
                return words
            words.append(word)
            width -= word.width + style.space

    def line(self, words: list[Word], style: Style, width: float = 0) -> Pixels:
        """The words' picture [HEIGHT, any], justified to `width` if they can be."""
        pauses = [style.space * (style.antique and w.text[-1] in ".?!") for w in words[:-1]] + [0]
        natural = sum(word.width for word in words) + sum(pauses)
        gaps = len(words) - 1
        space = min(max((width - natural) / max(gaps, 1), style.space), 6 * BODY)
        margin = 2 * BODY
        shape = (HEIGHT + 2 * margin, int(natural + space * gaps) + 2 * margin)
        canvas: Pixels = np.zeros(shape, np.uint8)
        start = float(margin)
        for word, pause in zip(words, pauses, strict=True):
            for offset, glyph in word.glyphs:
                x, y = int(start + offset + 0.5) + glyph.left, margin + BASELINE + glyph.top
                if style.wobble:
                    y += round(self.random.gauss(0, style.wobble))
                rows, columns = glyph.ink.shape
                under = canvas[y : y + rows, x : x + columns]
                if under.shape == glyph.ink.shape:
                    np.maximum(under, glyph.ink, out=under)
            start += word.width + space + pause
        if self.random.random() < 0.025:
            y, x = margin + BASELINE + self.random.randint(2, 8), canvas.shape[1]
            left = self.random.choice([margin, self.random.randrange(x)])
            canvas[y : y + self.random.randint(2, 3), left : x - margin] = 255
        return canvas[margin:-margin, margin - OVERHANG : OVERHANG - margin]
