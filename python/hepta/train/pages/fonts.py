"""Turns font files into glyph pictures, all of one size, so that typesetting is only copying."""

import re
import string
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from fontTools.ttLib import TTFont
from numpy.typing import NDArray
from PIL import ImageFont, features

Pixels: TypeAlias = NDArray[np.uint8]

# Text is measured by its body: the mean of the heights of "x" and "H". Glyphs have this one.
BODY = 28

LIGATURES = {"ffi": "\ufb03", "ff": "\ufb00", "fi": "\ufb01", "fl": "\ufb02"}
# Prefixes that name a variant of a glyph.
SMALL_CAPITAL, OLD_STYLE, RAISED = "small ", "old ", "raised "

# How often a family is drawn, and its files. scripts/packages.sh names their Debian packages.
FAMILIES = [
    (9, r"DejaVuSerif(-.*)?"),
    (7, r"DejaVuSans(-.*)?"),
    (6, r"DejaVuSansMono.*"),
    (2, r"DejaVu(Sans|Serif)Condensed.*"),
    (5, r"LiberationSerif.*|NimbusRoman.*|STIX-.*"),
    (5, r"LiberationSans-.*|NimbusSans-.*"),
    (1, r"NimbusSansNarrow.*|RobotoCondensed-(Regular|Bold)|OpenSans-CondBold|PTN57F"),
    (2, r"LiberationMono.*"),
    (2, r"NimbusMonoPS.*|Courier Prime( Bold| Italic)?"),
    (3, r"Carlito.*"),
    (1, r"Caladea.*"),
    (3, r"P052.*"),
    (3, r"C059.*|Century-Catalogue"),
    (2, r"URWBookman.*"),
    (1, r"URWGothic.*|LeagueSpartan-(Regular|Bold)|Quicksand-(Regular|Bold)"),
    (3, r"lmroman(7|10|17)-(regular|italic|bold)"),
    (1, r"lm(sans|mono)10-(regular|bold)|cmunorm"),
    (3, r"OldStandard.*"),
    (3, r"EBGaramond(08|12)-(Regular|Italic)|Cardo.*"),
    (2, r"LinLibertine_R[BI]?|LinBiolinum_R"),
    (2, r"JunicodeTwoBeta-(Regular|Italic|Bold|Light|Expanded|SemiCondensed)"),
    (3, r"BaskervaldADFStd(-Italic|-Bold)?|BerenisADFPro-(Regular|Italic|Bold)"),
    (3, r"Fanwood.*|LindenHill.*|GoudyBookletter1911|Essays1743"),
    (2, r"CharisSIL.*|GenBas.*|PTF5[56]F|PTF75F"),
    (1, r"Vollkorn-(Regular|Italic|Bold)|RobotoSlab-(Regular|Light|Bold)"),
    (1, r"(Gillius|Universalis|Tribun)ADF(Std)?-(Regular|Italic|Bold)"),
    (2, r"OpenSans-(Regular|Italic|Bold|Light|ExtraBold)|ClearSans-(Regular|Bold)"),
    (2, r"(Roboto|Inter)-(Regular|Italic|Bold|Light|Medium|Black)"),
    (2, r"(Lato|Cantarell|Cabin|Karla|Go|B612|ComicNeue)-(Regular|Bold)|PTS[57]5F"),
    (2, r"(Hack|JetBrainsMono|NotoSansMono)-(Regular|Bold)|Inconsolata|Go-Mono|Anonymous Pro"),
    (1, r"OCRA|OCRB|GNUTypewriter|DotGothic16-Regular|3270-Regular|TerminusTTF.*"),
]


@dataclass(frozen=True, slots=True)
class Glyph:
    ink: Pixels
    left: int
    top: int  # from the baseline, downwards
    advance: float


@dataclass
class Face:
    family: int  # in FAMILIES
    plain: bool  # neither bold nor slanted
    glyphs: dict[str, Glyph]
    kerning: dict[str, float]  # by pair of letters


def draw(font: ImageFont.FreeTypeFont, text: str, feature: str = "", rise: int = 0) -> Glyph:
    wanted = [feature] if feature else None
    mask, (left, top) = font.getmask2(text, "L", anchor="ls", features=wanted)
    ink: Pixels = np.frombuffer(bytes(mask), np.uint8).reshape(mask.size[::-1])
    return Glyph(ink // 17 * 17, left, top - rise, font.getlength(text, features=wanted))


def load_face(path: Path, family: int, alphabet: str) -> Face:
    with TTFont(path, lazy=True) as file:
        present = {chr(code) for code in file.getBestCmap()}
    large = ImageFont.truetype(path, 400)
    size = 400 * BODY * 2 / -sum(large.getbbox(letter, anchor="ls")[1] for letter in "xH")
    font, small, tiny = (ImageFont.truetype(path, size * scale) for scale in (1, 0.76, 0.62))

    glyphs = {letter: draw(font, letter) for letter in alphabet if letter in present}
    glyphs = {name: g for name, g in glyphs.items() if name == " " or g.ink.any()}
    for letter in string.ascii_lowercase:
        glyphs[SMALL_CAPITAL + letter] = draw(small, letter.upper())
    for digit in string.digits:
        glyphs[RAISED + digit] = draw(tiny, digit, rise=BODY * 3 // 5)
        if features.check("raqm"):
            glyphs[OLD_STYLE + digit] = draw(font, digit, "onum")
    if glyphs["i"].advance < glyphs["m"].advance:
        glyphs |= {name: draw(font, one) for name, one in LIGATURES.items() if one in present}

    pairs = (a + b for a in "AFLPTVWYfrvwy" for b in "ATVWYaceou.,-")
    kerning = {p: font.getlength(p) - font.getlength(p[0]) - font.getlength(p[1]) for p in pairs}
    style = (font.getname()[1] or "").lower()
    plain = not re.search("bold|black|demi|italic|oblique|extralight", style)
    return Face(family, plain, glyphs, {p: by for p, by in kerning.items() if abs(by) > 0.5})


def load_faces(share: Path, alphabet: str) -> list[Face]:
    """The faces of FAMILIES that are installed under `share`, such as /usr/share."""
    folders = (share / "fonts", share / "texmf/fonts")
    files = {path.stem: path for folder in folders for path in folder.rglob("*.[ot]tf")}
    return [
        load_face(path, family, alphabet)
        for name, path in sorted(files.items())
        for family, (_, pattern) in enumerate(FAMILIES)
        if re.fullmatch(pattern, name)
    ]
