"""hepta score and hepta split, and the data sets that they read."""

import json
import random
import sys
import unicodedata

import pytest
from support import compare, hepta, json_lines, one_error, write_dataset


def score(tmp_path, truths, guesses, *args):
    dataset = write_dataset(tmp_path / "set", truths)
    (tmp_path / "answers.json").write_text(json.dumps(guesses))
    return json.loads(
        hepta("score", "asr", dataset, tmp_path / "answers.json", "--json", *args).stdout
    )


@pytest.mark.parametrize(
    "truths, guesses, wer",
    [
        (["BH-2000's base, Sector 7G."], ["bh 2000s base sector 7g"], 0),
        (["go now"], ["go\nnow"], 1),
        (["wait—stop"], ["wait stop"], 2),
        (["75% at 30° + $5"], ["75 at 30 5"], 0.6),
        (["a b c d"], [""], 1),
        (["a b"], ["x y z w v"], 2.5),
        (["a b c d", "e"], ["a b c d", "x"], 0.2),
        (["a", "1 2 3 4 5 6 7 8 9"], ["b", "1 2 3 4 5 6 7 8 9"], 0.1),
        (["a", "1 2 3 4 5 6 7 8 9", ""], ["b", "1 2 3 4 5 6 7 8 9", "uh"], 0.2),
    ],
)
def test_worked_values(tmp_path, truths, guesses, wer):
    result = score(tmp_path, truths, guesses)
    assert (result["wer"], result["accuracy"]) == (wer, max(0, 1 - wer))


@pytest.mark.parametrize("seed", range(6))
def test_equals_jiwer_on_random_unicode(tmp_path, seed):
    """Characters are those of Unicode 3.2, which every version of both sides' tables has."""
    rng = random.Random(seed)
    old = unicodedata.ucd_3_2_0
    known = [
        chr(c)
        for c in range(sys.maxunicode)
        if old.category(chr(c)) not in ("Cn", "Cs", "Co", "Lo")
    ]
    tricky = "aAΣΣσςİıIiß ẞǅ'’.:-‐—\t\n\0\u00a0\u00ad\u0301\u0345Ⅷ+$中    "

    def text():
        return "".join(
            rng.choice(tricky if rng.random() < 0.7 else known) for _ in range(rng.randrange(40))
        )

    def edited(truth):
        changed = "".join(c if rng.random() < 0.95 else text()[:2] for c in truth)
        return rng.choice([str, str.lower, str.upper])(changed)

    truths = [text() for _ in range(400)]
    guesses = [edited(truth) for truth in truths]
    assert score(tmp_path, truths, guesses)["wer"] == compare(truths, guesses).wer


def test_white_space_that_joins_words_is_pointed_out(tmp_path):
    assert "no-break" in score(tmp_path, ["go\u00a0now"], ["go now"])["warning"]
    assert "warning" not in score(tmp_path, ["go now"], ["go now"])


def test_the_worst_items_and_confusions_are_shown(tmp_path):
    truths = ["go to sector seven", "all is well", "the seven ships sail on"]
    result = score(tmp_path, truths, ["go to sector 7", "All is well.", "the 7 ships on now"])
    assert [(w["name"], w["difference"]) for w in result["worst"]] == [
        ("sample_2.wav", "the [seven -> 7] ships [sail -> ] on [ -> now]"),
        ("sample_0.wav", "go to sector [seven -> 7]"),
    ]
    assert result["confusions"][0] == {"said": "seven", "heard": "7", "count": 2}


SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF and empty rows": lambda text: ("\n" + text).replace("\n", "\r\n \r\n").encode(),
    "letter case": lambda text: text.replace("audio", "Audio").replace("transc", "TRANSC").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them_score_the_same(tmp_path, form):
    clean = score(tmp_path, ["café one", "two"], ["café one", "too"])
    for path in (tmp_path / "set/asr.jsonl", tmp_path / "answers.json"):
        path.write_bytes(SAVED[form](path.read_text().replace("\\u00e9", "é")))
    assert (
        json.loads(
            hepta("score", "speech", tmp_path / "set", tmp_path / "answers.json", "--json").stdout
        )
        == clean
    )


@pytest.mark.parametrize(
    "listed, answers, says",
    [
        (b'{"audio": "a.wav", "transcript": "x"}', '["a", "b"]', "has 2 answers, but"),
        (b'{"audio": "a.wav", "transcript": "x"}', "[7]", "answer 0 (a.wav): is a number"),
        (b'{"audio": "a.wav", "transcript": "x"}', '["a"', "not valid JSON"),
        (b'{"audio": "a.wav"}', '["a"]', "a.wav has no right answer"),
        (b'\n{"audio": 3}', "[]", 'asr.jsonl:2: "audio" is a number'),
        (b'{"audio": "../a.wav"}', "[]", "inside the data set"),
        (b'{"audio": "a.wav", "transcript": "caf\xe9"}', "[]", "asr.jsonl:1: not UTF-8"),
        (b"", "[]", "lists no items"),
    ],
)
def test_bad_files_name_the_place_and_the_cause(tmp_path, listed, answers, says):
    (tmp_path / "asr.jsonl").write_bytes(listed)
    one_error(hepta("score", "speech", tmp_path, "-", input=answers, status=1), says)


def test_truth_may_lie_beside_the_clips(tmp_path):
    (tmp_path / "sample_3.wav").write_bytes(b"sound")
    (tmp_path / "sample_3.txt").write_bytes(b'"Go\r\nnow."\r\n')
    assert (
        json.loads(hepta("score", "speech", tmp_path, "-", "--json", input='["go now"]').stdout)[
            "wer"
        ]
        == 0
    )


def test_split_is_seeded_whole_and_disjoint(tmp_path):
    dataset = write_dataset(tmp_path / "set", [f"text {i}" for i in range(40)])
    lines = [line | {"speaker": [1]} for line in json_lines((dataset / "asr.jsonl").read_text())]
    (dataset / "asr.jsonl").write_text("\n".join(map(json.dumps, lines)))

    def parts(name, *args):
        hepta("split", dataset, "-o", tmp_path / name, *args)
        return [
            json_lines((tmp_path / name / part / "asr.jsonl").read_text())
            for part in ("train", "test")
        ]

    train, test = parts("a")
    assert len(test) == 4 and sorted(train + test, key=lambda line: line["key"]) == lines
    assert {p.name for p in (tmp_path / "a/test").glob("*.wav")} == {line["audio"] for line in test}
    assert parts("b") == [train, test] != parts("c", "--seed", 1)
    assert len(parts("d", "--test", 15)[1]) == 15

    one_error(hepta("split", dataset, "-o", tmp_path / "a", status=1), "not empty")
    one_error(hepta("split", dataset, "-o", tmp_path / "e", "--test", 40, status=2), "empty")
    (dataset / "sample_9.wav").unlink()
    one_error(hepta("split", dataset, "-o", tmp_path / "e", status=1), "sample_9.wav")
    assert not list(tmp_path.glob("e*"))
