import unicodedata

import numpy as np
import pytest
from PIL import Image

from tests.helpers import save_picture
from vsod import VsodError
from vsod.cli import main
from vsod.data import benchmarks, index_dataset

NUMBERS = (8, 9, 10, 11)
VIDEOS = ("cow2", "horse")

# A frame's path and its masks' paths, for the video v and the frame number n.
VIDEO_TREES = {
    "DAVIS": ("JPEGImages/480p/{v}/{n:05}.jpg", "Annotations/480p/{v}/{n:05}.png"),
    "DAVIS 2017 unsupervised": (
        "JPEGImages/Full-Resolution/{v}/{n:05}.jpg",
        "Annotations_unsupervised/Full-Resolution/{v}/{n:05}.png",
    ),
    "RCRNet, DCFNet and TMO": ("JPEGImages/{v}/{n:05}.png", "Annotations/{v}/{n:05}.png"),
    "DAVSOD": ("Easy 35/{v}/Imgs/{n:04}.png", "Easy 35/{v}/GT_object_level/{n:04}.png"),
    "DAVSOD's repack": ("{v}/Imgs/{n:05}.jpg", "{v}/ground-truth/{v}_{n:05}.png"),
    "FSNet": ("{v}/Frame/{v}_{n:05}.jpg", "{v}/GT/{v}_{n:05}.png"),
    "ViSal": ("ViSal/{v}/x{v}_frame{n}.bmp", "GroundTruth/x{v}_frame{n}.png"),
    "SegTrack-v2": (
        "JPEGImages/{v}/{v}_{n:05}.bmp",
        "GroundTruth/{v}/1/{n:05}.png",
        "GroundTruth/{v}/2/{n:05}.png",
    ),
    "own": ("Frames/{v}/Café {n}.JPG", "masks/{v}/Cafe\u0301 {n}_mask.PNG"),
    "own, unpacked twice": ("set/set/{v}/images/{n}.png", "set/set/{v}/labels/{n}.png"),
}
STILL_TREES = {
    "DUTS": ("DUTS-TE/DUTS-TE-Image/{n}.jpg", "DUTS-TE/DUTS-TE-Mask/{n}.png"),
    "DCFNet's": ("imgs/{n}.jpg", "gt/{n}.png"),
    "TMO's": ("JPEGImages/{n}.jpg", "Annotations/{n}.png"),
    "DAVSOD's": ("img/part_000/{n}.jpg", "gt/part_000/{n}.png"),
    "FSNet's": ("Imgs/{n}.jpg", "GTs/{n}.png"),
    "D3Net's": ("NJU2K_TEST/RGB/{n}.jpg", "NJU2K_TEST/GT/{n}.png"),
    "in a wrapper": ("ECSSD/images/{n}.jpg", "ECSSD/masks/{n}.png"),
    "RGB-D": ("Image/{n}.jpg", "Mask/{n}.png"),
}


def row_mask(number):
    mask = np.zeros((12, 8), bool)
    mask[number] = True
    return mask


def build(root, frame, *masks, videos=VIDEOS, numbers=NUMBERS, labelled=NUMBERS):
    """Frame n has row n as its mask, shared out among the objects. Every folder has strays."""
    for v in videos:
        for n in numbers:
            save_picture(root / frame.format(v=v, n=n), np.zeros((12, 8, 3), np.uint8))
            for part, mask in enumerate(masks if n in labelled else ()):
                columns = np.arange(8) % len(masks) == part
                save_picture(root / mask.format(v=v, n=n), (row_mask(n) & columns) * np.uint8(255))
    for folder in [root, *(path for path in root.rglob("*") if path.is_dir())]:
        for stray in (".DS_Store", "._00009.png", "Thumbs.db"):
            (folder / stray).touch()
    return root


def names(root, split):
    return [video.name for video in index_dataset(root, split).videos]


@pytest.mark.parametrize("paths", VIDEO_TREES.values(), ids=VIDEO_TREES)
def test_every_video_layout_pairs_sparse_masks_with_their_frames(paths, tmp_path):
    videos = index_dataset(build(tmp_path, *paths, labelled=(8, 10, 11)), "test").videos
    assert [video.name for video in videos] == list(VIDEOS)
    for video in videos:
        assert video.frames == [tmp_path / paths[0].format(v=video.name, n=n) for n in NUMBERS]
        assert (list(video.masks), video.scored()) == ([0, 2, 3], [2])
        assert np.array_equal(video.read_mask(2), row_mask(10))


@pytest.mark.parametrize("paths", STILL_TREES.values(), ids=STILL_TREES)
def test_every_layout_of_stills(paths, tmp_path):
    stills = index_dataset(build(tmp_path, *paths), "test").videos
    assert [(still.name, still.scored()) for still in stills] == [(str(n), [0]) for n in NUMBERS]
    assert np.array_equal(stills[2].read_mask(0), row_mask(10))


@pytest.mark.parametrize(
    "mask", ["Annotations/480p/{v}/{n}.png", "GT/{v}/{n}.png", "{v}/GT/{n}.png", "{v}/{n}.png"]
)
def test_masks_alone_are_enough_for_scoring(mask, tmp_path):
    root = build(tmp_path, "elsewhere/{v}{n}.png", f"set/{mask}") / "set"
    videos = index_dataset(root, masks_only=True).videos
    assert [(v.name, v.scored(), v.has_frames) for v in videos] == [
        (v, [1, 2], False) for v in VIDEOS
    ]
    with pytest.raises(VsodError, match="no frames with masks"):
        index_dataset(root)


def test_photographs_do_not_pass_for_masks(datasets):
    with pytest.raises(VsodError, match="known layout"):
        index_dataset(datasets / "DAVIS/JPEGImages/480p", masks_only=True)


def test_one_video_is_told_from_stills_by_its_folders_name(tmp_path):
    root = build(tmp_path / "clip", "frames/{n}.jpg", "masks/{n}.png", labelled=[9])
    assert str(index_dataset(root)).endswith("1 video, 4 frames, 1 label")
    (root / "frames").rename(root / "images")
    with pytest.raises(VsodError, match=r"8\.jpg has no mask.*folder named frames"):
        index_dataset(root)


def test_flow_and_depth_pair_like_masks(tmp_path):
    pooled = "Imgs/{v}_{n:05}.jpg", "ground-truth/{v}_{n:05}.png"
    build(tmp_path / "FSNet", *pooled)
    build(tmp_path / "FSNet", "Flow/{v}_{n:05}.jpg", numbers=NUMBERS[:-1])
    videos = index_dataset(tmp_path / "FSNet").videos
    assert [(v.name, list(v.guides["flow"])) for v in videos] == [(v, [0, 1, 2]) for v in VIDEOS]
    build(build(tmp_path / "NLPR", "RGB/{n}.jpg", "GT/{n}.png"), "depth/{n}_Depth.bmp")
    assert index_dataset(tmp_path / "NLPR").videos[1].guides["depth"][0].name == "9_Depth.bmp"


def test_fbms_in_both_of_its_encodings(tmp_path):
    build(tmp_path, "Testset/{v}/{v}_{n:04}.jpg", videos=["cars1", "cats01"])
    build(tmp_path, "Trainingset/{v}/{v}_{n:04}.jpg", videos=["bear01"])
    colours = np.where(row_mask(9)[..., None], [0, 0, 200], 255).astype(np.uint8)
    save_picture(tmp_path / "Testset/cars1/GroundTruth/cars1_09.pgm", row_mask(9) * np.uint8(85))
    for name in ("cats01_0009_gt.ppm", "cats01_0009_PROB_gt.ppm"):
        save_picture(tmp_path / "Testset/cats01/GroundTruth" / name, colours)
    index = index_dataset(tmp_path, "test")
    assert (index.layout.name, index.split, len(index.videos)) == ("FBMS", "Testset", 2)
    assert all(np.array_equal(video.read_mask(1), row_mask(9)) for video in index.videos)


def test_davsods_archives_are_its_splits(tmp_path):
    archives = [
        "DAVSOD-TrainingSet",
        "DAVSOD-ValidationSet",
        "Easy-35",
        "Normal-25",
        "Difficult-20",
    ]
    for archive in archives:
        folder = f"{archive}/inner folder/{{v}}"
        videos = [f"{archive}_1", f"{archive}_2"]
        build(
            tmp_path,
            f"{folder}/Imgs/{{n}}.png",
            f"{folder}/GT_object_level/{{n}}.png",
            videos=videos,
        )
    chosen = [names(tmp_path, split)[0] for split in ("train", "val", "test", "normal-25")]
    assert chosen == [f"{archive}_1" for archive in archives[:4]]


@pytest.mark.parametrize(
    ("folder", "held_out", "others", "train"),
    [
        ("copy", benchmarks._DAVIS_2016_VAL.split(), ["bear", "train"], ["bear", "train"]),
        ("VOS", benchmarks._VOS_TEST.split(), ["2", *benchmarks._VOS_VAL.split()], ["2"]),
        ("copy", benchmarks._FBMS_TEST.split(), ["bear01"], ["bear01"]),
        ("copy", [f"select_06{n}" for n in range(10, 45)], ["select_0600"], ["select_0600"]),
        ("copy", benchmarks._SEGTRACK_TEST.split(), ["penguin"], None),
    ],
)
def test_a_copy_without_lists_gets_the_official_splits(tmp_path, folder, held_out, others, train):
    tree = "{v}/Imgs/{n}.png", "{v}/ground-truth/{n}.png"
    root = build(tmp_path / folder, *tree, videos=held_out + others, numbers=[8])
    assert set(names(root, "test")) == set(held_out)
    if train:
        assert names(root, "train") == train
    else:
        with pytest.raises(VsodError, match="no split 'train'"):
            names(root, "train")


@pytest.mark.parametrize(
    ("frame", "mask", "train", "val"),
    [
        ("images/{s}/{v}{n}.jpg", "masks/{s}/{v}{n}.png", "train", "val"),
        ("frames/{s}/{v}/{n}.jpg", "masks/{s}/{v}/{n}.png", "train2017", "val2017"),
        ("{s}/images/{v}{n}.jpg", "{s}/masks/{v}{n}.png", "TrainDataset", "TestDataset"),
        ("{s}/{v}/rgb/{n}.jpg", "{s}/{v}/mask/{n}.png", "train_data", "eval"),
    ],
)
def test_split_folders_are_never_taken_for_videos(tmp_path, frame, mask, train, val):
    for split, video in {train: "a", val: "b"}.items():
        build(
            tmp_path,
            *(path.replace("{s}", split) for path in (frame, mask)),
            videos=[video, video * 2],
        )
    for other in ("docs", "scripts", "annotations"):
        (tmp_path / other).mkdir()
    firsts = [{name[0] for name in names(tmp_path, split)} for split in ("train", "val", "all")]
    assert firsts == [{"a"}, {"b"}, {"a", "b"}]


@pytest.mark.parametrize("path", ["splits/train.txt", "ImageSets/Main/train.txt", "train_list.txt"])
def test_lists_in_other_places(tmp_path, path):
    build(tmp_path, "frames/{v}/{n}.png", "masks/{v}/{n}.png")
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text("horse")
    assert names(tmp_path, "train") == ["horse"]


def test_a_copy_that_lacks_a_val_video_does_not_train_on_the_others(tmp_path):
    videos = ["bear", *benchmarks._DAVIS_2016_VAL.split()[1:]]
    build(tmp_path, *VIDEO_TREES["DAVIS"], videos=videos, numbers=[8])
    assert names(tmp_path, "train") == ["bear"]
    assert "only 19 of its 20 videos" in str(index_dataset(tmp_path, "val"))


def test_endings_and_other_numbers_in_names_do_not_mislead(tmp_path):
    build(tmp_path / "clip", "frames/{n}.png", "masks/{n}_obj8.png", labelled=[10])
    assert list(index_dataset(tmp_path / "clip").videos[0].masks) == [2]
    build(tmp_path / "stills", "images/{v}.jpg", "masks/{v}.png", videos=["face", "face_mask"])
    stills = index_dataset(tmp_path / "stills").videos
    assert [still.masks[0][0].stem for still in stills] == ["face", "face_mask"]


def test_what_is_passed_over_or_no_video_is_named(tmp_path):
    build(tmp_path, "{v}/images/{n}.png", "{v}/masks/{n}.png")
    build(tmp_path, "odd/photos/{n}.png")
    assert str(index_dataset(tmp_path)).endswith("passed over: odd")
    save_picture(tmp_path / "horse/images/11.png", np.zeros((5, 5), np.uint8))
    with pytest.raises(VsodError, match="differ in size"):
        index_dataset(tmp_path)


def test_numbered_videos_of_ones_own_are_not_vos(tmp_path):
    videos = [str(number) for number in range(300)]
    root = build(
        tmp_path / "mine", "frames/{v}/{n}.png", "masks/{v}/{n}.png", videos=videos, numbers=[8]
    )
    assert names(root, "train") == videos


def test_davis_is_listed_by_split(datasets, capsys):
    assert names(datasets / "DAVIS", "val") == names(datasets / "DAVIS", "test") == ["cows", "dog"]
    assert main(["dataset", str(datasets / "DAVIS")]) == 0
    assert [line.partition(" (")[2] for line in capsys.readouterr().out.splitlines()] == [
        "layout: DAVIS; split: ImageSets/480p/train): 2 videos, 8 frames, 8 labels",
        "layout: DAVIS; split: ImageSets/480p/val): 2 videos, 9 frames, 9 labels",
    ]


def test_davis_2017_is_not_taken_for_2016(tmp_path):
    build(tmp_path, *VIDEO_TREES["DAVIS"])
    for year, videos in {"2016": "horse\n", "2017": "cow2\nhorse\n"}.items():
        (tmp_path / "ImageSets" / year).mkdir(parents=True)
        (tmp_path / "ImageSets" / year / "val.txt").write_text(videos)
    assert index_dataset(tmp_path, "val").split == "ImageSets/2017/val"
    assert names(tmp_path, "2016/val") == ["horse"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("entry", ["{v}", " {v}\\ ", "frames\\{v}\\8.png masks\\{v}\\8.png"])
def test_a_list_saved_on_windows_means_the_same(tmp_path, encoding, entry):
    videos = ["Café noir", "horse"]
    on_disk = [unicodedata.normalize("NFD", video) for video in videos]
    build(tmp_path, "frames/{v}/{n}.png", "masks/{v}/{n}.png", videos=[*on_disk, "other"])
    text = "".join(entry.format(v=video) + "\r\n" for video in videos) + "\r\n"
    (tmp_path / "val.txt").write_bytes(text.encode(encoding))
    assert names(tmp_path, "val") == on_disk


@pytest.mark.parametrize(
    ("change", "path", "message"),
    [
        ("remove", "DUTS-TR/DUTS-TR-Image/n2.jpg", r"n2\.png has no frame"),
        ("remove", "DUTS-TR/DUTS-TR-Mask/n2.png", r"n2\.jpg has no mask"),
        ("remove", "DAVIS/JPEGImages/480p/dog/00002.jpg", r"00002\.png has no frame"),
        ("add", "DAVIS/JPEGImages/480p/dog/00002.png", "both fit the frame"),
        ("add", "DAVIS/Annotations/480p/dog/dog_2.png", "fit one frame"),
        ("add", "DAVIS/JPEGImages/480p/cat/00000.jpg", "cat has no mask"),
    ],
)
def test_an_unpaired_file_is_named(datasets, change, path, message):
    if change == "remove":
        (datasets / path).unlink()
    else:
        save_picture(datasets / path, np.zeros((4, 4), np.uint8))
    with pytest.raises(VsodError, match=message):
        index_dataset(datasets / path.partition("/")[0])


def test_a_listed_video_that_is_missing_is_named(datasets):
    (datasets / "DAVIS/ImageSets/480p/val.txt").write_text("cows\ngoat\n")
    with pytest.raises(VsodError, match="lists 'goat'"):
        index_dataset(datasets / "DAVIS", "val")


def test_a_mask_of_another_size_is_named(datasets):
    with pytest.raises(VsodError, match=r"n0\.png is 56x40 but its frame is 7x9"):
        index_dataset(datasets / "DUTS-TR").videos[0].read_mask(0, (9, 7))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("DAVIS", r"davischallenge\.org, as JPEGImages/480p"),
        ("DAVSOD", "GT_object_level"),
        ("NLPR_TEST", "depth/"),
        ("mine", "frames/<video>"),
    ],
)
def test_a_missing_dataset_says_where_to_get_it_and_what_it_holds(tmp_path, name, message):
    with pytest.raises(VsodError, match=message):
        index_dataset(tmp_path / "data" / name)


def test_the_real_samples_load(shared):
    samples = shared / "data/samples"
    assert str(index_dataset(samples / "rgbd")).endswith("5 pictures, 5 labels, 5 depth files")
    videos = index_dataset(samples / "davis2017-palette", masks_only=True).videos
    tennis = next(video for video in videos if video.name == "tennis")
    with Image.open(tennis.masks[0][0]) as image:
        assert np.array_equal(tennis.read_mask(0), np.isin(image, (1, 2)))
        assert 255 in np.asarray(image)
