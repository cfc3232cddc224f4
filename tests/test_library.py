"""A C program on the shared library, and the kernels that it runs."""

import json
import subprocess

from support import BUILD, SENTENCE, TINY, environment, hepta, words, write_dataset


def test_a_host_program_in_a_decimal_comma_locale_gets_strict_json(tmp_path, clip, tiny_folder):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE"], check=True)
    dataset = write_dataset(tmp_path / "set", ["the scout is here"], clip.read_bytes())
    done = subprocess.run(
        [BUILD / "tests/c/host_program", tiny_folder, dataset, tmp_path],
        env=environment({"LC_ALL": "de_DE"}),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    half, details, score = done.stdout.splitlines()
    assert half == "0,5"
    assert words(json.loads(details)["text"]) == words(SENTENCE)
    assert 2 < json.loads(details)["seconds"] < 5
    assert json.loads(score)["accuracy"] == 0.5


def test_every_instruction_set_transcribes_and_none_uses_reference_kernels(clip):
    for isa in ("DEFAULT", "AVX512_CORE", "AVX2"):
        env = {"ONEDNN_MAX_CPU_ISA": isa, "ONEDNN_VERBOSE": "profile_create"}
        lines = hepta("run", "speech", clip, *TINY, "--threads", 1, env=env).stdout.splitlines()
        products = [line.split(",matmul,")[1] for line in lines if ",matmul," in line]
        assert products and not [line for line in products if "ref" in line.split(",")[0]]
        assert words(lines[-1]) == words(SENTENCE)
