import csv
import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.helpers import gliding_frames, save_picture
from vsod import VsodError
from vsod.cli import main
from vsod.evaluation import Protocol, score


@pytest.fixture
def davis(datasets):
    return datasets / "DAVIS"


@pytest.fixture
def maps(davis, tmp_path):
    """Perfect on cows (3 scored frames), and inverted on dog (2)."""
    shutil.copytree(davis / "Annotations/480p", tmp_path / "maps")
    for path in (tmp_path / "maps/dog").iterdir():
        save_picture(path, 255 - np.asarray(Image.open(path)))
    return tmp_path / "maps"


def printed(capsys, *arguments):
    assert main(["score", *map(str, arguments)]) == 0
    return capsys.readouterr().out


def test_the_protocols(maps, davis):
    def mae_and_frames(**options):
        scores = score(maps, davis, measures=["mae"], protocol=Protocol(**options)).scores
        return scores["mae"], scores["frames"]

    assert mae_and_frames() == (0.5, 5)
    assert mae_and_frames(pool_frames=True) == pytest.approx((2 / 5, 5))
    assert mae_and_frames(pool_frames=True, keep_ends=True) == pytest.approx((4 / 9, 9))


def test_json_has_the_scores_the_protocol_and_its_counts(maps, davis, capsys):
    report = json.loads(printed(capsys, maps, davis, "--json"))
    assert {"s_measure", "max_f", "mean_f", "max_e", "mae", "j", "f", "weighted_f"} < report.keys()
    assert (report["videos"], report["frames"], report["j"]) == (2, 5, 0.5)
    assert "per video" in report["protocol"]
    assert report["per_video"]["cows"]["s_measure"] == pytest.approx(1)


def as_palette(image):
    indexed = image.point(lambda level: level // 255)
    indexed.putpalette([0, 0, 0, 128, 0, 0])
    return indexed


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("method/DAVIS/{v}/{n:05}.png", lambda image: image.convert("RGB")),
        ("{v}/{v}_{n}.BMP", lambda image: image.convert("1")),
        ("{v}/{n:05}.png", lambda image: image.point(lambda level: level // 255)),
        ("{v}/{n:05}.png", lambda image: Image.fromarray(np.asarray(image) * np.uint16(257))),
        ("{v}/{n:05}.png", as_palette),
        ("{v}/{n:05}.png", lambda image: image.point(lambda level: level // 127)),
        ("{v}/{n:05}.tiff", lambda image: Image.fromarray(np.asarray(image) / np.float32(255))),
        ("{v}/{n:05}.png", lambda image: Image.merge("LA", [image.point(lambda _: 255), image])),
    ],
)
def test_other_names_and_forms_score_the_same(maps, davis, tmp_path, name, convert):
    for path in maps.glob("*/0000[123].png"):  # Only scored frames need a map.
        target = tmp_path / "other" / name.format(v=path.parent.name, n=int(path.stem))
        target.parent.mkdir(parents=True, exist_ok=True)
        convert(Image.open(path)).save(target)
    assert score(tmp_path / "other", davis).scores == score(maps, davis).scores


def test_small_maps_are_resized_and_inputs_never_change(maps, davis):
    for path in maps.glob("*/*.png"):
        Image.open(path).resize((28, 20), Image.Resampling.NEAREST).save(path)
    before = {path: path.read_bytes() for path in maps.glob("*/*")}
    assert score(maps, davis).per_video["cows"]["j"] > 0.95
    assert {path: path.read_bytes() for path in maps.glob("*/*")} == before


def test_missing_maps_are_named(maps, davis):
    (maps / "cows/00002.png").unlink()
    shutil.rmtree(maps / "dog")
    with pytest.raises(VsodError, match="3 scored frames: cows/00002, dog/00001, dog/00002"):
        score(maps, davis)


def test_maps_numbered_one_off_are_refused(maps, davis):
    (maps / "dog/00000.png").rename(maps / "dog/00004.png")
    with pytest.raises(VsodError, match="numbered from 1 but the frames of dog from 0"):
        score(maps, davis)


def test_an_unreadable_map_is_named(maps, davis):
    (maps / "dog/00002.png").write_text("no")
    with pytest.raises(VsodError, match=r"dog/00002\.png"):
        score(maps, davis)


def test_a_video_too_short_to_score_is_named(maps, davis, capsys):
    for path in davis.glob("Annotations/480p/dog/0000[123].png"):
        path.unlink()
    report = score(maps, davis)
    assert (report.skipped, report.scores["videos"], report.scores["mae"]) == (["dog"], 1, 0)
    assert "Too few labels to score: dog" in printed(capsys, maps, davis)
    (davis / "ImageSets/480p/val.txt").write_text("dog")
    with pytest.raises(VsodError, match="--keep-ends"):
        score(maps, davis)


def test_flicker_is_the_change_that_motion_does_not_explain(tmp_path):
    def flicker(method, masks):
        for index, (frame, mask) in enumerate(zip(frames, masks, strict=True)):
            save_picture(tmp_path / f"clip/frames/{index}.png", frame)
            for folder in ("clip/masks", method):
                save_picture(tmp_path / folder / f"{index}.png", mask * np.uint8(255))
        return score(tmp_path / method, tmp_path / "clip", flicker=True).scores["flicker"]

    frames, box = gliding_frames(5, step=(4, 0), size=(80, 100)), np.zeros((80, 100), bool)
    box[20:60, 20:60] = True
    assert flicker("following", [np.roll(box, 4 * index, 1) for index in range(5)]) < 0.004
    assert flicker("fixed", [box] * 5) == pytest.approx(2 * 4 * 40 / box.size, abs=0.004)
    assert flicker("blinking", [box & bool(n % 2) for n in range(5)]) == pytest.approx(
        0.2, abs=0.01
    )


def test_stills_are_all_scored(datasets):
    report = score(datasets / "DUTS-TE/DUTS-TE-Mask", datasets / "DUTS-TE")
    assert (report.coverage, report.scores["mae"]) == ("5 pictures", 0)


def test_names_stay_text_in_every_format(maps, davis, tmp_path, capsys):
    name = "=[bold]a_$b$&"
    rival = shutil.copytree(davis / "Annotations/480p", tmp_path / name)
    table = printed(capsys, maps, rival, davis, "--per-video")
    assert table.count(name) == 3
    assert "5 frames of 2 videos" in table
    rows = list(csv.DictReader(io.StringIO(printed(capsys, maps, rival, davis, "--csv"))))
    assert [(row["method"], row["mae"]) for row in rows] == [("maps", "0.5"), (f"'{name}", "0.0")]
    latex = printed(capsys, maps, rival, davis, "--latex", "--measures=mae")
    assert "maps & 0.500 \\\\\n={[}bold]a\\_\\$b\\$\\& & \\textbf{0.000} \\\\" in latex


def test_pictures(maps, davis, tmp_path, capsys):
    curves, worst = tmp_path / "new/curves.svg", tmp_path / "worst.png"
    printed(capsys, maps, davis, "--measures=mae", "--curves", curves, "--worst", worst)
    assert "Precision" in curves.read_text()
    assert np.asarray(Image.open(worst)).std() > 30
    for path, message in [(worst, "--overwrite"), (maps / "dog/new.png", "inside the input")]:
        assert main(["score", str(maps), str(davis), f"--worst={path}"]) == 1
        assert message in capsys.readouterr().err
