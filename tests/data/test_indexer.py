import numpy as np
import pytest

from tests.helpers import save_picture
from vsod import VsodError
from vsod.data import index_davis, index_duts


def test_davis_is_listed_by_split(datasets):
    videos = index_davis(datasets / "DAVIS", "val")
    assert [(v.name, len(v.frames), v.scored) for v in videos] == [
        ("cows", 5, [1, 2, 3]),
        ("dog", 4, [1, 2]),
    ]


def test_a_list_of_names_saved_on_windows_means_the_same(datasets):
    expected = index_davis(datasets / "DAVIS", "val")
    (datasets / "DAVIS/ImageSets/480p/val.txt").write_bytes(b"\xef\xbb\xbfcows\r\ndog\r\n\r\n")
    for stray in ("Thumbs.db", "._00000.jpg", ".DS_Store"):
        (datasets / "DAVIS/JPEGImages/480p/cows" / stray).touch()
    assert index_davis(datasets / "DAVIS", "val") == expected


def test_masks_pair_by_name_and_not_by_position(datasets):
    (datasets / "DAVIS/Annotations/480p/cows/00001.png").unlink()
    cows = index_davis(datasets / "DAVIS", "val")[0]
    assert [cows.frames[index].stem for index in cows.masks] == ["00000", "00002", "00003", "00004"]
    assert cows.scored == [2, 3]


def test_a_still_picture_is_scored(datasets):
    assert [video.scored for video in index_duts(datasets / "DUTS-TR")] == [[0]] * 5


@pytest.mark.parametrize(
    ("removed", "message"),
    [("Image/n2.jpg", "n2.png has no frame"), ("Mask/n2.png", "n2.jpg has no mask")],
)
def test_an_unpaired_file_is_named(datasets, removed, message):
    (datasets / f"DUTS-TR/DUTS-TR-{removed}").unlink()
    with pytest.raises(VsodError, match=message):
        index_duts(datasets / "DUTS-TR")


def test_a_mask_of_another_size_is_named(datasets):
    save_picture(datasets / "DUTS-TR/DUTS-TR-Mask/n0.png", np.zeros((9, 7), np.uint8))
    with pytest.raises(VsodError, match=r"n0\.png is 7x9 but its frame is 56x40"):
        index_duts(datasets / "DUTS-TR")[0].read(0)


def test_a_missing_dataset_says_where_to_get_it(tmp_path):
    with pytest.raises(VsodError, match=r"davischallenge\.org"):
        index_davis(tmp_path, "train")
