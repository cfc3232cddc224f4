"""Measures the grid game: the simulator's speed, the agent's time to decide, and its strength.

    make bench BENCH=grid BENCH_FLAGS="--peer http://127.0.0.1:7001"

A peer is anyone's /rl server. It plays the same maps against the same opponents as hepta, and then
against hepta itself; that needs three servers with the same agent, since each holds one player.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any


class Games:
    def __init__(self, hepta: Path, seed: int) -> None:
        self.command = [str(hepta), "play", "grid", "--json", "-q", "--seed", str(seed)]

    def play(self, rounds: int, *words: str) -> Any:
        return json.loads(subprocess.check_output([*self.command, "--rounds", str(rounds), *words]))

    def score(self, rounds: int, *words: str, seat: int = 0) -> str:
        first = self.play(rounds, *words)["players"][seat]
        return (
            f"{first['score']:.3f} +- {first['interval'][1] - first['score']:.3f} "
            f"(scout {first['scout']['points']:.1f}, guard {first['guard']['points']:.1f})"
        )

    def as_scout(self, rounds: int, *words: str) -> str:
        first = self.play(rounds, *words, "--scout", "0")["players"][0]
        margin = 100 * (first["interval"][1] - first["score"])
        scout = first["scout"]
        return f"{scout['points']:.1f} +- {margin:.1f} points, caught in {scout['caught']:.1%}"

    def as_lone_guard(self, rounds: int, guard: str, scout: str) -> str:
        """A third of the rounds from each guard's quarter of the board."""
        captures = caught = 0.0
        for seat in (1, 2, 3):
            players = [scout, *(guard if other == seat else "random" for other in (1, 2, 3))]
            role = self.play(rounds // 3, *players, "--scout", "0")["players"][seat]["guard"]
            captures += role["captures"] / 3
            caught += role["caught"] / 3
        return f"captures in {captures:.1%}; any guard does in {caught:.1%}"


def show(what: str, figure: str) -> None:
    print(f"{what:42} {figure}", flush=True)


def measure_hepta(games: Games, rounds: int) -> None:
    show("rival against random", games.score(rounds, "rival"))
    show("rival's scout against random", games.as_scout(rounds, "rival"))
    show("rival's scout against three rivals", games.as_scout(rounds, *["rival"] * 4))
    show("hepta against random", games.score(rounds, "hepta"))
    show("the same, on the Novice map", games.score(rounds, "hepta", "--track", "novice"))
    last = ["random", "random", "random", "hepta", "--remember"]
    show("hepta last, with --remember", games.score(rounds // 2, *last, seat=3))
    show("hepta against three rivals", games.score(rounds // 2, "hepta", *["rival"] * 3))
    show("hepta's scout against three rivals", games.as_scout(rounds // 2, "hepta", *["rival"] * 3))
    for guard in ("rival", "hepta"):
        show(f"{guard} as the only guard of rival", games.as_lone_guard(rounds, guard, "rival"))
    show("hepta against itself", games.score(rounds // 5, *["hepta"] * 4))


def measure_peer(games: Games, rounds: int, urls: list[str]) -> None:
    peer = urls[0]
    for name, player in (("peer", peer), ("hepta", "hepta")):
        show(f"{name} against random", games.score(rounds, player))
        show(f"{name} as the only guard of rival", games.as_lone_guard(rounds, player, "rival"))
        if len(urls) == 3:
            scout = "rival" if player == peer else player
            show(f"{scout}'s scout against three peers", games.as_scout(rounds, scout, *urls))
    show("hepta as the only guard of the peer", games.as_lone_guard(rounds, "hepta", peer))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hepta", type=Path, default=Path("build/hepta"))
    parser.add_argument("--rounds", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=2025)
    parser.add_argument("--peer", nargs="+", metavar="URL", help="measure these servers instead")
    args = parser.parse_args()
    games = Games(args.hepta, args.seed)
    if args.peer:
        measure_peer(games, args.rounds, args.peer)
        return
    speeds = json.loads(subprocess.check_output([args.hepta.parent / "tests/c/grid_speed"]))
    for what, figures in speeds.items():
        show(what, "; ".join(f"{name}: {figure}" for name, figure in figures.items()))
    measure_hepta(games, args.rounds)


if __name__ == "__main__":
    main()
