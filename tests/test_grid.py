"""hepta play grid: the rules, replays, the viewer, and how well the players play."""

import gzip
import json
import re
import signal
import time

import pytest
from support import ROOT, browse, hepta, json_lines, one_error, shared, start

QUICK = ["rival", "reckless", "timid", "random"]
STORED = ROOT / "tests/stored/replay-1.jsonl"


def play(*args, **more):
    return json.loads(hepta("play", "grid", *args, "--json", **more).stdout)


def score(*args):
    return json.loads(hepta("score", "grid", *args, "--json").stdout)


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_the_simulator_matches_the_contests_recordings():
    result = play("--verify", shared("grid/traces.jsonl.gz"))
    assert (result["steps"], result["mismatches"]) == (3880, 0)


def test_verify_finds_each_kind_of_difference(tmp_path):
    trace = json_lines(gzip.decompress(shared("grid/traces.jsonl.gz").read_bytes()))[0]
    trace["initial"][3]["viewcone"][6][4] ^= 4
    trace["steps"][1]["rewards"][2] += 1
    trace["steps"][2]["terminated"] = True
    trace["steps"][3]["add_mission"] ^= True
    trace["steps"][4]["observations"][0]["step"] = 4
    trace["final_tiles"][9][9] ^= 1
    result = play("--verify", write_lines(tmp_path / "t.jsonl", [trace]), status=1)
    assert [(m["step"], m["field"]) for m in result["first_mismatches"]] == [
        (0, "initial"),
        (2, "rewards"),
        (3, "terminated"),
        (4, "add_mission"),
        (5, "observations"),
        (len(trace["steps"]), "final_tiles"),
    ]


def test_the_novice_map_is_the_contests(tmp_path):
    path = shared("grid/map-novice.json")
    play(*QUICK, "--track", "novice", "-o", tmp_path / "built-in.jsonl")
    play(*QUICK, "--map", path, "-o", tmp_path / "file.jsonl")
    built_in, from_file = (
        json_lines((tmp_path / name).read_text())[1:] for name in ("built-in.jsonl", "file.jsonl")
    )
    assert built_in == from_file
    assert built_in[0]["map"].items() <= json.loads(path.read_text()).items()


def test_every_player_copes_with_a_map_of_walled_in_cells(tmp_path):
    starts = {"start_locations": [[5, 5], [5, 6], [0, 0], [9, 9]], "start_directions": [0, 1, 2, 3]}
    path = write_lines(tmp_path / "map.json", [{"tiles": [[243] * 16] * 16} | starts])
    players = play("hepta", *QUICK[:3], "--map", path, "--rounds", 4)["players"]
    assert players[0]["scout"] == {"rounds": 1, "points": 5, "caught": 0}


def test_random_play_scores_what_the_contests_environment_gives():
    scores = [player["score"] for player in play("random", "--rounds", 40000)["players"]]
    assert sum(scores) / 4 == pytest.approx(0.051, abs=0.001)


def test_a_seed_gives_the_same_replay_at_any_thread_count():
    def replay(*args):
        return hepta("play", "grid", "hepta", "rival", "-o", "-", "--rounds", 11, *args).stdout

    assert replay("--threads", 1) == replay("--threads", 3) != replay("--seed", 1)


def test_a_replay_scores_as_it_was_played(tmp_path):
    played = play(*QUICK, "--rounds", 10, "-o", tmp_path / "games.jsonl")
    assert score(tmp_path / "games.jsonl") == played
    rounds = json_lines((tmp_path / "games.jsonl").read_text())[1:-1]
    assert [r["scout"] for r in rounds] == [0, 1, 2, 3, 0, 1, 2, 3, 0, 1]
    assert rounds[0]["map"] == rounds[3]["map"] != rounds[4]["map"]
    assert played["accuracy"] == pytest.approx(sum(r["totals"][0] for r in rounds) / 10 / 100)


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.rstrip().encode("utf-16"),
    ],
)
def test_a_stored_replay_of_version_1_opens_however_it_was_saved(tmp_path, save):
    (tmp_path / "replay").write_bytes(save(STORED.read_text()))
    totals = [line["totals"] for line in json_lines(STORED.read_text())[1:-1]]
    assert [p["score"] for p in score(tmp_path / "replay")["players"]] == pytest.approx(
        [sum(column) / len(totals) / 100 for column in zip(*totals, strict=True)]
    )


def turn_instead(lines):
    lines[2]["actions"][6][0] = 3 if lines[2]["actions"][6][0] == 2 else 2


@pytest.mark.parametrize(
    "change, says",
    [
        (turn_instead, "replay.jsonl:3: step 7 comes out otherwise"),
        (lambda lines: lines[1].update(totals=[500, 0, 0, 0]), ":2: totals"),
        (lambda lines: (lines[1]["actions"].pop(), lines[1]["checks"].pop()), "before the round's"),
        (lambda lines: lines[1]["actions"][0].append(1), "step 1: actions has a length of 5"),
        (lambda lines: lines[1]["map"]["tiles"][0].__setitem__(0, 2), "tiles[0][0]"),
        (lambda lines: lines[0].update(format_version=2), "later release"),
        (lambda lines: lines[0].update(players=["a"]), "four names"),
        (lambda lines: lines.pop(0), "not a replay"),
        (lambda lines: lines.pop(1), "lines were added or lost"),
        (lambda lines: lines.pop(), "cut short"),
        (lambda lines: lines.extend(lines[:]), "a file of its own"),
        (list.clear, "empty"),
    ],
)
def test_a_changed_replay_is_refused(tmp_path, change, says):
    lines = json_lines(STORED.read_text())
    change(lines)
    replay = write_lines(tmp_path / "replay.jsonl", lines)
    one_error(hepta("score", "grid", replay, "--view", tmp_path / "page.html", status=1), says)
    assert list(tmp_path.iterdir()) == [replay]


@pytest.mark.parametrize(
    "args, says",
    [
        (["play", "grid", "champion"], "one of hepta, random, rival"),
        (["play", "grid", *["random"] * 5], "the game has four"),
        (["play", "grid", "--rounds", 0], "rounds"),
        (["play", "grid", "--remember=no"], "takes no value"),
        (["play", "grid", "-o", "game.html"], "--view game.html"),
        (["play", "speech"], "no game to play"),
        (["score", "grid", STORED, "--view", "replay.jsonl"], "ends in .html"),
        (["score", "grid", STORED, STORED], "REPLAY"),
        (["judge", "grid", "data"], "no data set"),
        (["judge", "speech", "data", "--rounds", 4], "a game's options"),
        (["serve", "grid", "--language", "de"], "none of the chosen tasks"),
        (["serve", "grid", "--threads", "speech=1"], "none of the chosen tasks"),
    ],
)
def test_usage_errors(tmp_path, args, says):
    one_error(hepta(*args, status=2, cwd=tmp_path), says)
    assert not list(tmp_path.iterdir())


def test_an_interrupted_run_keeps_its_rounds(tmp_path):
    replay = tmp_path / "games.jsonl"
    process = start("play", "grid", *QUICK, "--rounds", 10**9, "-o", replay, "--json")
    with open(f"/proc/{process.pid}/io") as counts:
        while int(re.search(r"wchar: (\d+)", counts.read())[1]) < 10000:
            counts.seek(0)
            time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    printed = json.loads(process.communicate(timeout=120)[0])
    assert process.returncode == 130 and printed == score(replay)


def test_the_viewer_plays_in_a_browser_and_names_stay_text(tmp_path):
    lines = json_lines(STORED.read_text())
    name = lines[0]["players"][1] = '</script><img src=x onerror="document.title=1">{{data}}'
    score(write_lines(tmp_path / "replay.jsonl", lines), "--view", tmp_path / "page.html")
    seen = browse(
        tmp_path / "page.html",
        """
        const seen = [], click = id => document.getElementById(id).click();
        const note = () => seen.push({
            status: document.getElementById("status").textContent,
            rows: [...document.querySelectorAll("#scores tr")].map(
                row => [...row.cells].map(cell => cell.textContent)),
            pictures: [...document.querySelectorAll("canvas")].map(c => c.toDataURL().length)});
        note();
        click("next"); click("next"); click("back");
        note();
        document.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowDown"}));
        document.getElementById("speed").value = 40;
        click("play");
        await new Promise(done => setTimeout(done, 30000));
        note();
        return [seen, document.images.length];
        """,
    )
    (first, second, last), images = seen
    assert images == 0 and first["rows"][1][0] == "1 " + name
    assert first["status"].startswith("Step 0 of") and second["status"].startswith("Step 1 of")
    assert len(first["pictures"]) == 5 and first["pictures"] != second["pictures"]
    assert last["status"].startswith("Step {0} of {0}: ".format(len(lines[-2]["actions"])))
    assert [int(row[2]) for row in last["rows"]] == [
        sum(line["totals"][player] for line in lines[1:-1]) for player in range(4)
    ]


# Few rounds, so the bars are lower than the figures that bench/grid.py measures.
@pytest.mark.heavy
@pytest.mark.parametrize(
    "args, player, role, figure, least, most",
    [
        ("rival --scout 0 --rounds 400", 0, "scout", "points", 120, 130),
        ("rival rival rival rival --scout 0 --rounds 400", 0, "scout", "caught", 0.87, 0.97),
        ("hepta --scout 0 --rounds 60", 0, "scout", "points", 155, 190),
        ("hepta --scout 0 --rounds 20 --track novice", 0, "scout", "points", 180, 195),
        ("random hepta --scout 0 --rounds 100", 1, "guard", "captures", 0.96, 1),
        ("hepta rival rival rival --scout 0 --rounds 60", 0, "scout", "points", 70, 190),
        ("rival random hepta --scout 0 --rounds 100", 2, "guard", "captures", 0.88, 1),
    ],
)
def test_strength(args, player, role, figure, least, most):
    assert least <= play(*args.split())["players"][player][role][figure] <= most


def test_remembering_changes_only_the_later_rounds_of_a_match():
    def rounds(*args):
        command = ["play", "grid", "random", "random", "random", "hepta", "-o", "-", *args]
        return json_lines(hepta(*command).stdout)[1:-1]

    forgetful, mindful = rounds(), rounds("--remember")
    assert forgetful[0] == mindful[0] and forgetful[3] != mindful[3]
