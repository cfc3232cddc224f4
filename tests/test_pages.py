"""Reading pages: what is printed, in the order meant, however it was scanned."""

import io
import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from printing import (
    LEFT,
    NOTICE,
    RIGHT,
    TITLE,
    accuracy,
    cer,
    font,
    huge_png,
    printed,
    read,
    read_all,
    saved,
    two_columns,
    words_of,
)
from support import BUILD, HEPTA, ROOT, Server, hepta, instances, one_error, shared

ARTICLE = f"{TITLE}\n{LEFT}\n{RIGHT}"


@pytest.mark.heavy
@pytest.mark.parametrize(
    "name, most", [("pages/degraded", 0.005), ("til/ocr", 0.005), ("pages/scans", 0.012)]
)
def test_real_pages(name, most, tmp_path):
    assert accuracy("pages", shared(name), tmp_path)["cer"] <= most


@pytest.mark.parametrize("degrees", [0, 2, -2, 7, -20, 90, 180, 270, 183])
def test_a_title_over_two_columns_at_any_angle(degrees, tmp_path):
    page = two_columns().rotate(degrees, Image.BICUBIC, expand=True, fillcolor=255)
    answer = read(page, tmp_path)
    assert answer["text"] == ARTICLE
    # Boxes are in the picture as it was given: together they hold its ink.
    paper = ImageDraw.Draw(page)
    for x, y, width, height in (word["box"] for word in words_of(answer)):
        paper.rectangle([x - 6, y - 6, x + width + 6, y + height + 6], 255)
    assert (np.asarray(page) < 128).sum() < 100


@pytest.mark.parametrize("dpi", [100, 150, 600])
def test_resolutions(dpi, tmp_path):
    page = Image.new("L", (2481, 3508), 255)
    page.paste(two_columns(), (300, 300))
    page = page.resize([side * dpi // 300 for side in page.size], Image.LANCZOS)
    assert cer(ARTICLE, read(page, tmp_path)["text"]) < 0.005


@pytest.mark.parametrize("size", [13, 400])
def test_small_and_large_letters_keep_their_spaces(size, tmp_path):
    text = "net cost of 12 400 units"
    assert read(printed(text, size, "DejaVu Sans"), tmp_path)["text"] == text


def test_small_print_on_a_large_screen(tmp_path):
    screen = Image.new("L", (3840, 2160), 255)
    screen.paste(printed(NOTICE, 14, "DejaVu Sans"), (2500, 1700))
    assert read(screen, tmp_path)["text"] == NOTICE


@pytest.mark.parametrize(
    "text",
    [
        "Le garçon a déjà payé 12,50 € à la caisse.",
        "Größere Bäume wachsen über die Straße, señor.",
        "Order XK-4471/B: 3 × £19.99 + 20% = £71.96",
        "Write to ann_lee@example.org or call (555) 867-5309",
        "Thw qvick brpwn fux jumqs ovar teh lazy dgo",
    ],
)
def test_it_reads_what_is_printed(text, tmp_path):
    assert read(printed(text), tmp_path)["text"] == text


def test_a_picture_cropped_to_its_text(tmp_path):
    page = printed()
    assert read(page.crop(ImageOps.invert(page).getbbox()), tmp_path)["text"] == NOTICE


def test_light_on_dark_and_text_in_alpha_alone(tmp_path):
    ink = ImageOps.invert(printed())
    assert read(ink, tmp_path)["text"] == NOTICE
    for shade in (0, 255):
        page = Image.merge("LA", [Image.new("L", ink.size, shade), ink])
        assert read(page, tmp_path)["text"] == NOTICE
        assert read(page.convert("RGBA"), tmp_path)["text"] == NOTICE


def test_pictures_with_no_text(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (900, 1200), np.uint8)
    grain = Image.fromarray(noise)
    clouds = ImageOps.autocontrast(grain.filter(ImageFilter.GaussianBlur(9)))
    blanks = [Image.new("L", size, 255) for size in [(1200, 1700), (1, 1), (9000, 2), (2, 9000)]]
    for picture in [*blanks, grain, clouds]:
        assert read(picture, tmp_path)["text"] == ""


@pytest.mark.heavy
def test_photographs_have_no_text():
    """But for a sign or two in the scenery."""
    answers = read_all(shared("til/cv/images"))
    assert sum(len(answer["text"]) for answer in answers) <= 2 * len(answers)


def test_hyphens_and_paragraphs(tmp_path):
    lines = [
        "The well-known keeper of the light made an obser-",
        "vation of the tides each day, and he was very well-",
        "known for keeping the records of the old Anglo-",
        "Saxon harbour.",
        "      Then he retired to a small house on the mainland,",
        "where he grew roses.",
    ]
    assert read(printed("\n".join(lines)), tmp_path)["text"].splitlines() == [
        "The well-known keeper of the light made an observation of the tides each day, and he was "
        "very well-known for keeping the records of the old Anglo-Saxon harbour.",
        "Then he retired to a small house on the mainland, where he grew roses.",
    ]


def test_a_receipt_is_read_row_by_row(tmp_path):
    rows = [("Organic whole milk", "3.49"), ("Sourdough bread, large", "5.25")] * 3
    rows += [("TOTAL", "26.22")]
    page, face = Image.new("L", (800, 420), 255), font(28, "DejaVu Sans Mono")
    for i, (item, price) in enumerate(rows):
        ImageDraw.Draw(page).text((40, 40 + 46 * i), item, 0, face)
        ImageDraw.Draw(page).text((760, 40 + 46 * i), price, 0, face, anchor="ra")
    assert read(page, tmp_path)["text"].splitlines() == [" ".join(row) for row in rows]


def test_a_table_of_long_cells_is_read_row_by_row(tmp_path):
    rows = [("Virtual server, large size", "Monthly rental in the north", "3")] * 4
    page = Image.new("L", (1200, 400), 255)
    for i, row in enumerate(rows):
        for x, cell in zip((40, 550, 1100), row, strict=True):
            ImageDraw.Draw(page).text((x, 50 + 75 * i), cell, 0, font(28, "DejaVu Sans"))
    assert read(page, tmp_path)["text"].splitlines() == [" ".join(row) for row in rows]


def test_a_menu_beside_the_text_is_read_apart(tmp_path):
    page, menu = two_columns().crop((800, 170, 1700, 900)), "Home\nPrices\nHistory\nVisits\nContact"
    screen = ImageOps.expand(page, (250, 0, 0, 0), 255)
    ImageDraw.Draw(screen).text((40, 10), menu, 0, font(28, "DejaVu Sans"), spacing=36)
    assert read(screen, tmp_path)["text"] == f"{menu}\n{RIGHT}"


def test_the_answer_depends_on_neither_threads_nor_company(tmp_path):
    page = saved(two_columns(), tmp_path / "a.png")
    alone = read_all(page, "--threads", 1, "--device", "cpu")[0]
    other = saved(printed(), tmp_path / "b.png")
    assert read_all(other, page, "--threads", 3, "--device", "cpu")[1] == alone


@pytest.mark.parametrize("isa", ["AVX2", "SSE41"])
def test_older_processors(isa, tmp_path):
    page = saved(printed(), tmp_path / "a.png")
    assert read_all(page, env={"ONEDNN_MAX_CPU_ISA": isa})[0]["text"] == NOTICE


@pytest.mark.heavy
def test_memory(tmp_path):
    hepta("synth", "pages", "-n", 6, "-o", tmp_path / "set")
    command = ["time", "-f", "%M", HEPTA, "run", "pages", tmp_path / "set", "--threads", "2"]
    done = subprocess.run([*command, "--device", "cpu"], capture_output=True, check=True)
    assert int(done.stderr) < 300_000


def test_the_route_and_the_judge(tmp_path):
    file = io.BytesIO()
    printed().save(file, "JPEG", quality=95)
    hepta("synth", "pages", "-n", 2, "--track", "novice", "-o", tmp_path / "set")
    with Server("--max-pixels", 20, task="pages") as server:
        reply = server.ask("/ocr", instances(file.getvalue(), b"no picture", file.getvalue())).json
        assert reply["predictions"] == [NOTICE, "", NOTICE]
        assert len(reply["errors"]) == 1
        assert server.ask("/ocr", instances(huge_png())).json["predictions"] == [""]
        page = (tmp_path / "set/sample_0.jpg").read_bytes()
        assert server.ask("/ocr", instances(page, page, page)).status == 413
        verdict = hepta("judge", "ocr", tmp_path / "set", "--url", server.url, "--json")
        assert json.loads(verdict.stdout)["accuracy"] > 0.995


def test_an_installed_program_finds_its_model(tmp_path):
    (tmp_path / "bin").mkdir()
    program = shutil.copy(HEPTA, tmp_path / "bin")
    command = [program, "run", "pages", saved(printed(), tmp_path / "a.png")]
    assert "share/hepta" in subprocess.run(command, capture_output=True, text=True).stderr
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path], check=True)
    os.symlink(program, tmp_path / "link")
    assert subprocess.check_output([tmp_path / "link", *command[1:]], text=True) == NOTICE + "\n"


@pytest.mark.parametrize(
    "change, message",
    [
        ({"format": 2}, "newer hepta"),
        ({"model_type": "whisper"}, "not a pages model"),
        ({"alphabet": "abc"}, "head"),
        ({"finder": {"stem": [[16, 4, 4, 0, 2, 1, 1]]}}, "stem[0]"),
    ],
)
def test_a_bad_model_is_named(change, message, tmp_path):
    model = shutil.copytree(ROOT / "models/pages", tmp_path / "model")
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | change))
    page = saved(printed(), tmp_path / "a.png")
    one_error(hepta("run", "pages", page, "--model", model, status=1), str(model), message)
