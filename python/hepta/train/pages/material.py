"""The glyphs and text that training draws on, and one file that can carry them elsewhere."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .fonts import Face, Glyph, Pixels, load_faces
from .prose import read_corpus


@dataclass
class Material:
    faces: list[Face]
    corpus: dict[str, list[str]]

    @staticmethod
    def gather(share: Path, alphabet: str) -> "Material":
        material = Material(load_faces(share, alphabet), read_corpus(share))
        if not material.faces or "american-english" not in material.corpus:
            raise ImportError(
                f"no fonts or no word list under {share}; install fonts-dejavu, wamerican and the "
                "others that docs/pages.md lists"
            )
        return material

    def save(self, path: Path) -> None:
        def metrics(face: Face) -> dict[str, list[float]]:
            return {n: [*g.ink.shape, g.left, g.top, g.advance] for n, g in face.glyphs.items()}

        faces = [[face.family, face.plain, metrics(face), face.kerning] for face in self.faces]
        index: Pixels = np.frombuffer(json.dumps([faces, self.corpus]).encode(), np.uint8)
        ink = np.concatenate([g.ink.ravel() for face in self.faces for g in face.glyphs.values()])
        with path.open("wb") as file:
            np.savez_compressed(file, index=index, ink=ink)

    @staticmethod
    def load(path: Path) -> "Material":
        with np.load(path) as file:
            (listed, corpus), ink = json.loads(file["index"].tobytes()), file["ink"]
        faces = []
        for family, plain, metrics, kerning in listed:
            glyphs = {}
            for name, (height, width, *place) in metrics.items():
                glyphs[name] = Glyph(ink[: height * width].reshape(height, width), *place)
                ink = ink[height * width :]
            faces.append(Face(family, plain, glyphs, kerning))
        return Material(faces, corpus)
