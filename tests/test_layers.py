"""The shape of the source."""

import re
import subprocess

from support import BUILD, ROOT

LAYERS = [
    {"cli"},
    {"server", "contest"},
    {"report"},
    {"api"},
    {"tasks"},
    {"kit"},
    {"nets", "metric"},
    {"nn", "hub"},
    {"media"},
    {"base"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def includes():
    for path in (ROOT / "src").rglob("*.[ch]*"):
        for target in re.findall(r'#include "(.+)"', path.read_text()):
            if target != "hepta.h":
                yield path.relative_to(ROOT / "src").parts, tuple(target.split("/"))


def test_includes_point_down():
    pairs = list(includes())
    assert pairs
    for source, target in pairs:
        assert source[0] == target[0] or DEPTH[source[0]] < DEPTH[target[0]], (source, target)


def test_only_the_table_includes_a_task():
    for source, target in includes():
        if target[0] == "tasks" and len(target) > 2:
            assert source[:2] == target[:2] or source == ("api", "tasks.c"), (source, target)


def symbols(which):
    listing = subprocess.check_output(["nm", "-D", which, BUILD / "libhepta.so"], text=True)
    return {line.split()[-1].split("@")[0] for line in listing.splitlines()}


def test_the_library_exports_its_header_and_no_more():
    declared = re.findall(r"HEPTA_API [^(]*?(hepta_\w+)\(", (ROOT / "include/hepta.h").read_text())
    assert symbols("--defined-only") == set(declared)


def test_the_library_cannot_print_or_exit():
    assert not symbols("--undefined-only") & {"exit", "_exit", "puts", "printf", "stdout", "stderr"}
