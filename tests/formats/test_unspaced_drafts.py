"""Drafts in a script without spaces."""

import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from made_transcripts import said

from tbsr.corpus.inputs import read_data_dir
from tbsr.formats.form import SUFFIXES, Form
from tbsr.formats.registry import format_recording

DRAFT = "我用Mac OS写"


def draft(folder, name):
    soundfile.write(folder / "talk.wav", np.zeros(16000), 8000)
    transcript = said("我 用 Mac OS 写", id="talk", source=str(folder / "talk.wav"))
    return format_recording([replace(transcript, unspaced=True)], Form(name), folder)


@pytest.mark.parametrize("name", ["text", "json", "srt", "vtt", "textgrid", "eaf"])
@pytest.mark.parametrize("corrected", [DRAFT, "你用Mac OS写"])
def test_a_draft_has_no_added_space_and_reads_back_as_corrected(tmp_path, name, corrected):
    text = re.sub(r"<[\d:.]+>", "", draft(tmp_path, name))
    assert DRAFT in text
    (tmp_path / f"talk{SUFFIXES[name]}").write_text(text.replace(DRAFT, corrected), "utf-8")
    assert [" ".join(u.words) for u in read_data_dir(tmp_path, need_text=True)] == [corrected]


@pytest.mark.parametrize("name", ["json", "textgrid", "eaf"])
def test_a_correction_to_one_characters_label_is_read(tmp_path, name):
    text = re.sub("我(?!用)", "你", draft(tmp_path, name))
    (tmp_path / f"talk{SUFFIXES[name]}").write_text(text, "utf-8")
    (utterance,) = read_data_dir(tmp_path, need_text=True)
    assert utterance.words == ("你", "用", "Mac", "OS", "写")
