"""Putting shredded pages in order, and scoring that."""

import base64
import json
import random

import pytest
from PIL import ImageOps
from printing import accuracy, two_columns
from support import Server, hepta, one_error, shared


def test_the_contests_own_pages(tmp_path):
    assert accuracy("shreds", shared("til"), tmp_path)["accuracy"] == 1


@pytest.mark.heavy
@pytest.mark.parametrize(
    "flags, least",
    # Of 60 strips about four are blank margin, and nothing tells those apart.
    [([], 0.99), (["--damage", "contest"], 0.99), (["--strips", 60], 0.9)],
)
def test_fresh_pages(flags, least, tmp_path):
    hepta("synth", "shreds", "-n", 16, "--seed", 5, *flags, "-o", tmp_path / "set")
    assert accuracy("shreds", tmp_path / "set", tmp_path)["accuracy"] >= least


def shred(page, count, folder):
    """Saves the strips under shuffled numbers, and returns those from left to right."""
    folder.mkdir(parents=True)
    order = random.Random(count).sample(range(count), count)
    edges = [page.width * i // count for i in range(count + 1)]
    for number, left, right in zip(order, edges, edges[1:], strict=False):
        page.crop((left, 0, right, page.height)).save(folder / f"{number}.png")
    return order


@pytest.mark.parametrize("count", [1, 2, 11])
@pytest.mark.parametrize("inverted", [False, True])
def test_a_folder_of_strips(count, inverted, tmp_path):
    page = ImageOps.invert(two_columns()) if inverted else two_columns()
    order = shred(page, count, tmp_path / "page")
    assert json.loads(hepta("run", "shreds", tmp_path / "page", "--json").stdout)["order"] == order


def runs_of(*lengths):
    starts = [sum(lengths[:i]) for i in range(len(lengths))]
    return [
        n
        for start, size in zip(starts[::-1], lengths[::-1], strict=True)
        for n in range(start, start + size)
    ]


@pytest.mark.parametrize(
    "truth, guess, value",
    [
        ([1, 3, 0, 2], [3, 0, 1, 2], 0.25),
        (range(15), runs_of(14, 1), 0.909555),
        (range(15), runs_of(13, 1, 1), 0.820870),
        (range(15), runs_of(12, 3), 0.815217),
        (range(15), runs_of(8, 7), 0.744863),
        (range(4), [3, 2, 1, 0], 0),
        (range(4), [0, 1, 2], 0),
        (range(4), [0, 1, 2, 2], 0),
        (range(4), [0, 1, 2, "3"], 0),
        (range(4), [], 0),
        ([0], [0], 1),
    ],
)
def test_worked_values(truth, guess, value, tmp_path):
    (tmp_path / "0/slices").mkdir(parents=True)
    (tmp_path / "0/gt.txt").write_text(" ".join(map(str, truth)))
    (tmp_path / "a.json").write_text(json.dumps([guess]))
    report = hepta("score", "surprise", tmp_path, tmp_path / "a.json", "--json")
    assert json.loads(report.stdout)["accuracy"] == pytest.approx(value, abs=1e-6)


def test_a_bad_strip_or_truth_is_named(tmp_path):
    order = shred(two_columns(), 5, tmp_path / "set/10/slices")
    shred(two_columns(), 5, tmp_path / "set/9/slices")
    (tmp_path / "set/9/slices/3.png").write_bytes(b"no picture")
    done = hepta("run", "shreds", tmp_path / "set", "-o", "-", status=1)
    one_error(done, "9/slices/3.png")
    assert json.loads(done.stdout) == [[], order]
    (tmp_path / "set/9/gt.txt").write_text("1 2 3")
    one_error(hepta("run", "shreds", tmp_path / "set", status=1), "gt.txt")


def test_the_route_the_judge_and_split(tmp_path):
    order = shred(two_columns(), 7, tmp_path / "page")
    slices = [
        base64.b64encode((tmp_path / f"page/{i}.png").read_bytes()).decode() for i in range(7)
    ]
    hepta("synth", "shreds", "-n", 2, "-o", tmp_path / "set")
    hepta("split", tmp_path / "set", "--test", 1, "-o", tmp_path / "parts")
    with Server(task="shreds") as server:

        def ask(*listed):
            return server.ask("/surprise", json.dumps({"instances": listed}))

        bad = [{"slices": s} for s in ([], ["AAAA"], [""])]
        reply = ask({"key": 0, "slices": slices}, *bad).json
        assert reply["predictions"] == [order, [], [], []] and len(reply["errors"]) == 3
        assert ask({"slices": slices * 40}).json["predictions"] == [[]]
        for malformed in ({}, {"slices": [1]}):
            assert ask(malformed).status == 400 and "slices" in ask(malformed).text
        verdict = hepta("judge", "shreds", tmp_path / "parts/test", "--url", server.url, "--json")
        assert json.loads(verdict.stdout)["accuracy"] == 1
