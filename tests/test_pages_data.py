"""Scoring, generating and splitting data sets of pages."""

import json
import random
import re
import signal
from xml.etree import ElementTree

import jiwer
import numpy as np
import pytest
from PIL import Image
from printing import accuracy, cer
from support import hepta, one_error, start, wait_until


def score(folder, truths, guesses):
    lines = [{"document": f"{i}.jpg", "contents": f"{i}.txt"} for i in range(len(truths))]
    for line, truth in zip(lines, truths, strict=True):
        (folder / line["contents"]).write_bytes(truth.encode())
    (folder / "ocr.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (folder / "answers.json").write_text(json.dumps(guesses))
    return json.loads(hepta("score", "pages", folder, folder / "answers.json", "--json").stdout)


@pytest.mark.parametrize(
    "truth, guess, rate",
    [
        ("intel-\nligence Unit", "intelligence unit", 1 / 16),
        ("it's", "it’s", 1 / 4),
        ("a–b", "a-b", 1 / 3),
        ("a\u00a0b", "ab", 1 / 3),
        ("abc", "", 1),
        ("a", "xyz", 3),
    ],
)
def test_worked_values(truth, guess, rate, tmp_path):
    report = score(tmp_path, [truth], [guess])
    assert (report["cer"], report["accuracy"]) == pytest.approx((rate, max(0, 1 - rate)))


@pytest.mark.parametrize("seed", range(6))
def test_the_rates_equal_jiwer(seed, tmp_path):
    chance = random.Random(seed)

    def text():
        letters = "aabbcAé.𝛼-   \n\t\x0b\x1c\x85\u00a0\u2003\u3000\u200b"
        return "".join(chance.choices(letters, k=chance.choice([0, 2, 9, 300])))

    truths = [text() + "x" + text() for _ in range(40)]
    guesses = [chance.choice([text(), t, t[3:] + text(), text() + t[::2]]) for t in truths]
    report = score(tmp_path, truths, guesses)
    assert report["cer"] == pytest.approx(cer(truths, guesses), abs=1e-12)
    spaced = [[" ".join(text.split()) for text in texts] for texts in (truths, guesses)]
    assert report["wer"] == pytest.approx(jiwer.wer(*spaced), abs=1e-12)


def test_the_worst_page_shows_its_slips(tmp_path):
    report = score(tmp_path, ["a b", "the old mill by the sea"], ["a b", "the o1d mill the sea"])
    assert [(page["name"], page["difference"]) for page in report["worst"]] == [
        ("1.jpg", "[old -> o1d] [by -> ]")
    ]


def test_a_text_outside_the_set_is_refused(tmp_path):
    (tmp_path / "ocr.jsonl").write_text('{"document": "a.jpg", "contents": "../a.txt"}')
    one_error(hepta("run", "pages", tmp_path, status=1), "ocr.jsonl:1", "contents")


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_seed_decides_the_pages(tmp_path):
    for name, flags in dict(a=[2, "--threads", 1], b=[3], c=[1, "--seed", 1]).items():
        hepta("synth", "pages", "-o", tmp_path / name, "-n", *flags)
    a, b, c = (files(tmp_path / name) for name in "abc")
    assert b["ocr.jsonl"].startswith(a.pop("ocr.jsonl"))
    assert len(a) == 6 and a.items() <= b.items()
    assert c["sample_0_text.txt"] != a["sample_0_text.txt"]
    assert Image.open(tmp_path / "a/sample_0.jpg").size == (2481, 3544)
    one_error(hepta("synth", "pages", "-o", tmp_path / "a", status=1), "not empty")
    one_error(hepta("synth", "pages", "--strips", 9, "-o", tmp_path / "d", status=2), "strips")


def test_the_truth_is_what_was_printed_and_where(tmp_path):
    hepta("synth", "pages", "-n", 4, "--layout", "any", "--damage", "none", "-o", tmp_path)
    for i in range(4):
        words = ElementTree.parse(tmp_path / f"sample_{i}.hocr").findall(".//*[@class='ocrx_word']")
        text = (tmp_path / f"sample_{i}_text.txt").read_text()
        assert cer(text, "".join(word.text for word in words)) == 0
        ink = np.asarray(Image.open(tmp_path / f"sample_{i}.jpg")) < 128
        for word in words:
            left, top, right, bottom = map(int, re.findall(r"\d+", word.get("title"))[:4])
            assert ink[top:bottom, left:right].any()
            ink[top - 1 : bottom + 1, left - 1 : right + 1] = False
        assert not ink.any()


@pytest.mark.heavy
@pytest.mark.parametrize("damage", ["contest", "scanner"])
def test_generated_pages_are_read(damage, tmp_path):
    flags = ["-n", 12, "--layout", "any", "--damage", damage]
    hepta("synth", "pages", *flags, "-o", tmp_path / "set")
    assert accuracy("pages", tmp_path / "set", tmp_path)["cer"] < 0.005


@pytest.mark.heavy
def test_many_fonts_on_many_threads(tmp_path):
    flags = ["-n", 64, "--layout", "any", "--damage", "none", "--threads", 8]
    hepta("synth", "shreds", *flags, "--strips", 2, "-o", tmp_path)
    assert len(list(tmp_path.glob("*/gt.txt"))) == 64


def test_an_interrupted_generator_leaves_nothing(tmp_path):
    process = start("synth", "pages", "-n", 9999, "--threads", 1, "-o", tmp_path / "set")
    wait_until(lambda: any(tmp_path.glob("*/*.jpg")))
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=120)
    assert process.returncode == 130 and not any(tmp_path.iterdir())


def test_split_takes_texts_and_boxes_along(tmp_path):
    hepta("synth", "pages", "-n", 3, "--damage", "none", "-o", tmp_path / "set")
    hepta("split", tmp_path / "set", "--test", 1, "-o", tmp_path / "parts")
    whole, train, test = (files(tmp_path / name) for name in ("set", "parts/train", "parts/test"))
    lists = [part.pop("ocr.jsonl").splitlines() for part in (whole, train, test)]
    assert whole == train | test and len(test) == 3
    assert lists[0] == sorted(lists[1] + lists[2])
