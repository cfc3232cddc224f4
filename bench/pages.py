"""Times hepta and its peers on the same pages and cores, in one run.

    make bench BENCH=pages BENCH_FLAGS="DATASET..."

Every figure includes decoding the pictures. hepta's and Tesseract's also include starting, once for
each data set, and loading their models; RapidOCR is given a loaded, warm model for free.
"""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Reader = Callable[[Path, list[Path]], list[str]]


def cpu_seconds() -> float:
    both = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in both)


def hepta(program: str, *flags: str) -> Reader:
    def read(dataset: Path, _: list[Path]) -> list[str]:
        command = [program, "run", "pages", str(dataset), "-o", "-", "--device", "cpu", *flags]
        texts: list[str] = json.loads(subprocess.check_output(command))
        return texts

    return read


def tesseract(_: Path, pages: list[Path]) -> list[str]:
    """On one thread, where it uses the least CPU time."""
    done = subprocess.run(
        ["tesseract", "-", "-"],
        input="\n".join(map(str, pages)),
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    return done.stdout.split("\f")[: len(pages)]


def rapidocr(warm_up: Path) -> Reader:
    from rapidocr import EngineType, RapidOCR

    engines = {f"{part}.engine_type": EngineType.OPENVINO for part in ("Det", "Cls", "Rec")}
    engine = RapidOCR(params=engines | {"Global.log_level": "error"})
    engine(warm_up)
    return lambda _, pages: ["\n".join(engine(page).txts or []) for page in pages]


def score(program: str, dataset: Path, texts: list[str]) -> Any:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(texts, file)
        file.flush()
        command = [program, "score", "pages", str(dataset), file.name, "--json", "--worst", "0"]
        return json.loads(subprocess.check_output(command))


def list_pages(dataset: Path) -> list[Path]:
    lines = (dataset / "ocr.jsonl").read_text().splitlines()
    return [dataset / json.loads(line)["document"] for line in lines if line.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hepta", default="build/hepta")
    parser.add_argument("datasets", nargs="+", type=Path)
    options = parser.parse_args()
    readers = {
        "hepta": hepta(options.hepta),
        "hepta, one thread": hepta(options.hepta, "--threads", "1"),
        "Tesseract": tesseract,
        "RapidOCR on OpenVINO": rapidocr(list_pages(options.datasets[0])[0]),
    }
    print("| set | reader | CER | WER | CPU s a page | wall s a page | CPU time over hepta's |")
    print("|---|---|---|---|---|---|---|")
    for dataset in options.datasets:
        pages, ours = list_pages(dataset), 0.0
        for name, read in readers.items():
            cpu, wall = cpu_seconds(), time.perf_counter()
            texts = read(dataset, pages)
            cpu, wall = cpu_seconds() - cpu, time.perf_counter() - wall
            report, ours = score(options.hepta, dataset, texts), ours or cpu
            print(
                f"| {dataset.name} | {name} | {report['cer']:.2%} | {report['wer']:.1%} | "
                f"{cpu / len(pages):.3f} | {wall / len(pages):.3f} | {cpu / ours:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
