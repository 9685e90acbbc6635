"""How an ELAN file links its recording, on any system."""

from pathlib import PurePosixPath, PureWindowsPath

import pytest

from tbsr.formats.eaf import media_url, relative_url


@pytest.mark.parametrize(
    ("audio", "folder", "absolute", "relative"),
    [
        (r"C:\my data\a.wav", r"c:\My Data", "file:///C:/my data/a.wav", "./a.wav"),
        (r"C:\data\a.wav", r"C:\out\x", "file:///C:/data/a.wav", "../../data/a.wav"),
        (r"D:\a.wav", r"C:\out", "file:///D:/a.wav", None),
        (r"\\nas\field\a.wav", r"C:\out", "file://nas/field/a.wav", None),
        (r"\\nas\field\x\a.wav", r"\\nas\field\out", "file://nas/field/x/a.wav", "../x/a.wav"),
        (r"\\?\C:\data\a.wav", r"C:\data", "file:///C:/data/a.wav", "./a.wav"),
        (r"\\?\UNC\nas\field\a.wav", r"C:\out", "file://nas/field/a.wav", None),
    ],
)
def test_on_windows(audio, folder, absolute, relative):
    assert media_url(PureWindowsPath(audio)) == absolute
    assert relative_url(PureWindowsPath(audio), PureWindowsPath(folder)) == relative


def test_elsewhere_a_backslash_is_a_part_of_a_name():
    audio = PurePosixPath(r"/data/a\b.wav")
    assert media_url(audio) == r"file:///data/a\b.wav"
    assert relative_url(audio, PurePosixPath("/out")) == r"../data/a\b.wav"
