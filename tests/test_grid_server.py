"""/rl and /reset, and judging a server at the grid game, over real sockets."""

import copy
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import TINY, Server, hepta, instances, json_lines, mock_server, one_error

# The scout at the start of the Novice map.
FIRST = {
    "viewcone": [[67, 2, 98, 0, 0], [131, 2, 35, 0, 0], [146, 18, 54, 0, 0]]
    + [[0] * 5 for _ in range(4)],
    "direction": 2,
    "location": [0, 0],
    "scout": 1,
    "step": 0,
}


@pytest.fixture(scope="module")
def server():
    with Server(task="grid") as running:
        yield running


def body(*observations):
    return json.dumps({"instances": [{"observation": o} for o in observations]}).encode()


def action(server, observation):
    return server.ask("/rl", body(observation)).json["predictions"][0]["action"]


def team(seen, answer=lambda observation: {"action": 4}):
    """A server that notes each request in `seen`, and hangs up if `answer` gives None."""

    def handle(request):
        sent = request.rfile.read(int(request.headers["Content-Length"] or 0))
        observation = json.loads(sent)["instances"][0]["observation"] if sent else None
        seen.append((request.command, request.path, observation))
        prediction = answer(observation) if observation else 0
        if prediction is not None:
            request.reply(200, json.dumps({"predictions": [prediction]}).encode())

    return mock_server(handle)


@pytest.fixture(scope="module")
def rounds(server):
    """What the agent observes, as the scout and then as a guard."""
    seen = []
    with team(seen, lambda o: {"action": action(server, o)}) as url:
        hepta("play", "grid", url, "--rounds", 2)
    observations = [o for _, _, o in seen if o]
    return [[o for o in observations if o["scout"] == role][:60] for role in (1, 0)]


def test_reset_takes_get_and_post(server):
    assert server.ask("/reset").text == server.ask("/reset", b"").text == "null"
    assert server.ask("/rl").status == 405
    assert server.ask("/rl", body()).json == {"predictions": []}


def test_the_server_plays_as_the_agent_does_in_process(server):
    def replay(player):
        return json_lines(hepta("play", "grid", player, "rival", "-o", "-").stdout)[1:]

    assert replay(server.url) == replay("hepta")


def test_it_forgets_at_step_0_and_at_reset(server, rounds):
    def actions(observations):
        return [p["action"] for p in server.ask("/rl", body(*observations)).json["predictions"]]

    def after_reset(earlier, later):
        actions(earlier)
        server.ask("/reset")
        return actions(later)

    for r in rounds:
        assert [action(server, o) for o in r] == actions(r)
        assert after_reset(r[:-15], r[-15:]) == after_reset([], r[-15:])
    assert [after_reset(r[:-15], r[-15:]) for r in rounds] != [actions(r)[-15:] for r in rounds]


def changed(path, value):
    observation = holder = copy.deepcopy(FIRST)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return observation


BAD = [
    (None, "instances[0]: observation is null"),
    ({}, "viewcone is missing"),
    (changed(["viewcone"], FIRST["viewcone"][:6]), "viewcone has a length of 6"),
    (changed(["viewcone", 1], 5), "viewcone[1] is a number"),
    (changed(["viewcone", 1, 3], 256), "viewcone[1][3] is 256"),
    (changed(["direction"], 4), "direction is 4"),
    (changed(["direction"], "left"), "direction is a string"),
    (changed(["location"], [0, 16]), "location[1] is 16"),
    (changed(["location"], [0.5, 0]), "location[0] is 0.5"),
    (changed(["scout"], 2), "scout is 2"),
    (changed(["step"], -1), "step is -1"),
    (changed(["step"], 1e30), "step is 1"),
    (changed(["scout"], 0), "viewcone[2][2] (54) is the viewer's own cell"),
    (changed(["viewcone"], [[0] * 5] * 7), "viewcone[2][2] (0)"),
    (changed(["viewcone", 5, 2], 8), "viewcone[5][2] (8) is off the board"),
    (changed(["viewcone", 2, 2], 38), "no wall on the board's border"),
    (changed(["viewcone", 1, 1], 6), "a player too many"),
    (changed(["viewcone", 1, 1], 14), "both the scout and a guard"),
    (changed(["viewcone", 1, 1], 2 + 32), "is shown, but walls hide it"),
    (changed(["viewcone", 0, 1], 2 + 128), "on the wall between them"),
    (changed(["viewcone", 0, 0], 64), "viewcone[0][0] (64) has walls"),
]


@pytest.mark.parametrize("observation, says", BAD)
def test_a_bad_observation_gets_a_400_that_names_the_field(server, observation, says):
    reply = server.ask("/rl", body(observation))
    assert reply.status == 400 and says in reply.json["error"]


def test_bad_and_repeated_observations_leave_the_agent_as_it_was(server, rounds):
    undisturbed = [action(server, o) for o in rounds[0]]
    for step, observation in enumerate(rounds[0]):
        assert action(server, observation) == undisturbed[step]
        assert server.ask("/rl", body(BAD[step % len(BAD)][0])).status == 400
        assert action(server, observation) == undisturbed[step]


def test_requests_that_arrive_together_are_not_interleaved(server, rounds):
    alone = [server.ask("/rl", body(*r)).json for r in rounds]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda r: server.ask("/rl", body(*r)).json, rounds * 3)) == alone * 3


def test_a_move_is_answered_while_the_queue_of_slow_work_is_full(long_clip):
    with Server("speech", *TINY, "--threads", "speech=1", "--max-waiting", 1, task="grid") as both:
        slow = both.connect()
        slow.request("POST", "/asr", instances(long_clip.read_bytes()))
        both.await_waiting(1)
        assert both.ask("/asr", instances(b"")).status == 503
        assert action(both, FIRST) in range(5)
        assert "hepta_requests_waiting 1\n" in both.ask("/metrics").text
        slow.close()


def judge(url, *args, status=0):
    return json.loads(hepta("judge", "rl", "--url", url, "--json", *args, status=status).stdout)


def test_the_judge_follows_the_organisers_procedure():
    seen = []
    with team(seen) as url:
        result = judge(url)
        calls = [(method, path, o and o["step"]) for method, path, o in seen[1:]]
        firsts = [o for _, _, o in seen if o and o["step"] == 0]
        assert judge(url)["data_digest"] == result["data_digest"]
        assert judge(url, "--seed", 1)["data_digest"] != result["data_digest"]
    assert calls[:3] == [("POST", "/reset", None), ("POST", "/rl", 0), ("POST", "/rl", 1)]
    assert calls.count(("POST", "/reset", None)) == result["items"] == 8
    assert len(calls) == 8 + result["steps"] and ("POST", "/rl", 100) not in calls
    assert [o["scout"] for o in firsts] == [1, 0, 0, 0] * 2
    assert (result["format"], result["task"], result["failures"]) == ("hepta-result", "grid", [])
    assert result["score"] == pytest.approx(0.75 * result["accuracy"] + 0.25 * result["speed"])


def test_judging_our_server_gives_what_playing_does(server, tmp_path):
    result = judge(server.url, "--rounds", 16, "--seed", 5, "-o", tmp_path / "result.json")
    played = json.loads(hepta("play", "grid", "--rounds", 16, "--seed", 5, "--json").stdout)
    assert (result["accuracy"], result["interval"]) == (played["accuracy"], played["interval"])
    assert result["interval"][0] < result["accuracy"] < result["interval"][1]
    assert result["whole_set_seconds"] == pytest.approx(result["seconds"] / 2)
    assert json.loads((tmp_path / "result.json").read_text()) == result


@pytest.mark.parametrize(
    "wrong, says",
    [({"action": 7}, "action is 7"), (3, "action is missing"), (None, "no reply")],
)
def test_a_failed_move_counts_as_staying_and_is_reported(wrong, says):
    with team([]) as url:
        still = judge(url, "--rounds", 2)
    with team([], lambda o: wrong if o["step"] % 10 == 3 else {"action": 4}) as url:
        result = judge(url, "--rounds", 2, status=1)
        one_error(hepta("play", "grid", url, "--rounds", 1, status=1), "step 3, player 0", says)
    assert (result["accuracy"], result["steps"]) == (still["accuracy"], still["steps"])
    assert [f["name"] for f in result["failures"]] == [
        f"round {n}, step 3, player 0" for n in (1, 2)
    ]


def test_a_dead_server_is_not_asked_again():
    seen = []
    with team(seen, lambda observation: None) as url:
        result = judge(url, status=1)
    assert len(seen) == 5 and result["speed"] == 0
    assert "stopped answering" in result["failures"][-1]["message"]


def test_a_server_holds_one_seat_and_its_secrets_stay_out_of_the_replay(server):
    one_error(hepta("play", "grid", server.url, server.url + "/rl", status=2), "named twice")
    secret = server.url.replace("//", "//me:s3cret@")
    assert "s3cret" not in hepta("play", "grid", secret, "--rounds", 1, "-o", "-").stdout
