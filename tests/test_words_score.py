"""hepta score words: the contest's sum, and submissions as people and spreadsheets save them."""

import json

import pytest
from support import hepta, one_error, shared

HEADER = "ID,word1,word2,word3,word4,word5\n"
SECRET = ["dragon", "pencil", "tulip"]
CHOICES = [*SECRET, "star", "chair", "map", "rose", "hat", "wand", "wand", "desk_lamp"]


def write_examples(folder, count=1, **changes):
    for number in range(1, count + 1):
        (folder / f"{number:05}").mkdir(parents=True)
        metadata = {
            "word_choices": CHOICES,
            "correct_words": SECRET,
            "categories_used": ["animals", "school_items", "flowers"],
        }
        (folder / f"{number:05}/metadata.json").write_text(json.dumps(metadata | changes))
    return folder


def score(truth, submission, status=0):
    path = truth.parent / "submission.csv"
    path.write_bytes(submission if isinstance(submission, bytes) else submission.encode())
    done = hepta("score", "words", truth, path, "--json", status=status)
    return done if status else json.loads(done.stdout)


@pytest.mark.parametrize(
    "row, earns, warns",
    [
        ("00001,dragon,tulip,pencil,star,chair", 1.2, None),
        ("00001,dragon,star,tulip,pencil,chair", 1.1, None),
        ("00001,star,chair,dragon,tulip,pencil", 1.0, None),
        ("00001,star,chair,map,tulip,pencil", 0.6, None),
        ("00001,dragon,dragon,dragon,tulip,tulip", 0.7, None),
        ("00001,star,chair,map,rose,hat", 0.0, None),
        ("00001,Dragon,star,chair,map,rose", 0.4, "'Dragon' counts as 'dragon'"),
        ('00001 ,  dragon ," tulip ",star,map,hat', 0.8, None),
        ("00001,unicorn,star,map,dragon,hat", 0.3, "'unicorn' is not a candidate"),
        ("00001,,,,dragon,tulip", 0.6, "has 2 of five words"),
        ("00001,dragon,tulip", 0.8, "has 2 of five words"),
        ("1,dragon,tulip,pencil,star,chair", 1.2, None),
        ("00001,dragon,star,map,rose,hat\n00002,tulip,,,,", 0.4, "00002: is no example"),
    ],
)
def test_rows(tmp_path, row, earns, warns):
    result = score(write_examples(tmp_path / "train"), HEADER + row)
    assert result["sum"] == earns and result["accuracy"] == pytest.approx(earns / 1.2)
    assert [warns in warning for warning in result["warnings"]] == [True] * bool(warns)


def test_underscores_differ_from_spaces_and_a_secret_word_counts_once(tmp_path):
    truth = write_examples(tmp_path / "train", correct_words=["desk_lamp", "wand", "wand"])
    assert score(truth, HEADER + "1,desk lamp,wand,wand,star,map")["sum"] == 0.4
    assert score(truth, HEADER + "1,desk_lamp,wand,wand,star,map")["sum"] == 0.8


def test_an_example_without_a_row_still_counts(tmp_path):
    result = score(write_examples(tmp_path / "train", 2), HEADER + "2,dragon,tulip,map,pencil,hat")
    assert (result["items"], result["sum"], result["sum_per_100"]) == (2, 1.1, 55)
    assert result["points"] == 12.5 and "00001: has no row" in result["warnings"]
    assert {name: theme["accuracy"] for name, theme in result["themes"].items()} == {
        "animals": 0.5,
        "flowers": 0.5,
        "school_items": 0.375,
    }
    assert [item["name"] for item in result["worst"]] == ["00001", "00002"]


@pytest.mark.parametrize(
    "full, points", [(22, 0), (42, 1), (65, 70), (75, 100), (76, 100), (100, 100)]
)
def test_points(tmp_path, full, points):
    answers = tmp_path / "answers.csv"
    answers.write_text("ID,word1,word2,word3\n" + "".join(f"{n},a,b,c\n" for n in range(100)))
    rows = "".join(f"{n:05},c,b,a,d,e\n" for n in range(full))
    assert score(answers, HEADER + rows)["points"] == points


@pytest.mark.parametrize(
    "text, says",
    [
        (HEADER + "1,a,b,c,d,e,f", "submission.csv:2: has 7 fields"),
        (HEADER + "1,a\n\n00001,b", "submission.csv:4: ID 00001 is on line 2 too"),
        ("1,dragon,tulip,pencil,star,chair", "the header is missing"),
        ("ID,word2,word1,word3,word4,word5\n1,a,b,c,d,e", "the header is missing"),
        (HEADER + '1,"dragon,tulip\n2,a', "never closed"),
        ("", "the header is missing"),
    ],
)
def test_refused_submissions(tmp_path, text, says):
    one_error(score(write_examples(tmp_path / "train"), text, status=1), says)


CLEAN = HEADER + "00001,dragon,star,map,tulip,hat\n00002,pencil,tulip,dragon,map,hat\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace("ID,word", "id,Word"),
        "Team 7's answers,,,,,\n,,,,,\n" + CLEAN + ",,,,,\n",
        CLEAN.replace("0000", ""),
        CLEAN.replace("\n", ",,\n\n").rstrip().encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
        json.dumps([row.split(",")[1:] for row in CLEAN.splitlines()[1:]]),
    ],
)
def test_a_submission_scores_the_same_however_it_was_saved(tmp_path, saved):
    truth = write_examples(tmp_path / "train", 2)
    assert score(truth, saved) == score(truth, CLEAN)
    assert score(truth, CLEAN)["sum"] == 1.9


def test_the_sample_submission_scores_what_its_readme_says():
    root = shared("words")
    for truth in (root, root / "answers.csv", root / "dataset/test"):
        done = hepta("score", "words", truth, root / "sample_submission.csv", "--json")
        result = json.loads(done.stdout)
        assert (result["sum"], result["points"], result["warnings"]) == (27.7, 0, [])
