"""What an audio file's bytes say of its extent, where the decoders would be misled.

They take a truncated file for a shorter one, stop at a size that a dying recorder left stale, and
read only the first of several files that were joined with ``cat``.
"""

import io
import re
from collections.abc import Iterator
from itertools import pairwise
from mmap import ACCESS_READ, mmap
from typing import BinaryIO, Literal, NamedTuple

from tbsr.corpus.audio import framing
from tbsr.corpus.audio.parts import AudioPart
from tbsr.corpus.audio.samples import BadAudioError

#: How a file begins, for the formats in which a second beginning can only be a second file.
BEGINNINGS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rb"RIFF....WAVE",
        rb"RF64....WAVE",
        rb"FORM....AIF[FC]",
        rb"riff\x2e\x91\xcf\x11",
        rb"caff\0\x01\0\0desc",
        rb"\.snd\0\0.{6}\0\0\0.\0",
        rb"FLV\x01.\0\0\0\x09",
        rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
        rb"TTA1\x01\0",
        rb"NIST_1A\n +\d+\n",
        rb"fLaC[\0\x80]\0\0\x22",
        rb"\x1a\x45\xdf\xa3.{1,8}\x42\x86",
        rb"\0\0\0[\x10-\x40]ftyp(?:M4A |mp4[12]|iso[m2-9]|qt  |3gp\d)",
    )
]
OGG_FIRST_PAGE = b"OggS\0\x02"
MP3_FRAME = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
ID3_TAG = re.compile(rb"ID3[\x02-\x04]\0.([\0-\x7f]{4})", re.DOTALL)
#: An MP3 file's first frame may hold, after its blank side information, the number of the others.
XING_FRAME = re.compile(
    MP3_FRAME.pattern + rb".{2,4}?\0{9,32}(?:Xing|Info)\0\0\0([\0-\x0f])(....)", re.DOTALL
)
SPHERE_COUNT = re.compile(rb"NIST_1A\n.{0,1024}?\nsample_count -i (\d{1,12})", re.DOTALL)
ASF_SIZE = re.compile(rb"\x30\x26\xb2\x75.{26,65536}?\xa1\xdc\xab\x8c.{36}(.{8})", re.DOTALL)
#: What follows the samples when it is not a chunk that fits the file: a tag, or a chunk cut off.
TRAILER = re.compile(rb"\0?(?:ID3|id3 |TAG[ -~\0]{8}|APETAGEX|LIST|cue |bext|iXML|JUNK|_PMX)")
NOT_PADDING = re.compile(rb"[^\0]")
#: Fewer stray bytes than this after the samples are junk, and no sign of a stale size.
MAX_JUNK = 2048


class _Chunks(NamedTuple):
    """How a format of named chunks lays them out."""

    first: int  # where the first chunk is
    samples: bytes  # the name of the one with the samples
    order: Literal["little", "big"]
    name_size: int = 4
    width: int = 4  # of a chunk's size
    alignment: int = 2
    counted: int = 0  # the bytes of a chunk's header that its size includes


CHUNKS = {
    b"RIFF": _Chunks(12, b"data", "little"),
    b"RF64": _Chunks(12, b"data", "little"),
    b"BW64": _Chunks(12, b"data", "little"),
    b"RIFX": _Chunks(12, b"data", "big"),
    b"FORM": _Chunks(12, b"SSND", "big"),
    b"caff": _Chunks(8, b"data", "big", width=8, alignment=1),
    b"riff": _Chunks(40, b"data", "little", name_size=16, width=8, alignment=8, counted=24),
}
#: Sun's format has one size, and nothing after its samples.
AU = _Chunks(0, b"", "big")


def find_parts(file: BinaryIO) -> list[AudioPart]:
    if not file.seek(0, io.SEEK_END):
        raise BadAudioError("it is empty; copy it again")
    with mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        first = _after_tags(data, 0)  # a tag belongs before MP3, but editors put it before others
        if not any(beginning.match(data, first) for beginning in BEGINNINGS):
            first = 0
        bounds = sorted({first, *_beginnings(data, first), len(data)})
        return [_examine(data, start, stop) for start, stop in pairwise(bounds)]


def _beginnings(data: mmap, first: int) -> Iterator[int]:
    if data[:4] == b"RIFF" and int.from_bytes(data[4:8], "little") + 8 >= len(data):
        return  # as is usual, and saves reading it all
    if data[:6] == OGG_FIRST_PAGE:
        for page in re.finditer(OGG_FIRST_PAGE, data):
            previous = data.rfind(b"OggS", 0, page.start())
            if data[previous : previous + 6] != OGG_FIRST_PAGE:  # which would be another track's
                yield page.start()
    elif MP3_FRAME.match(data, _after_tags(data, 0)):
        yield from _mp3_beginnings(data)
    for beginning in BEGINNINGS:
        if beginning.match(data, first):
            yield from (match.start() for match in beginning.finditer(data, first))


def _mp3_beginnings(data: mmap) -> Iterator[int]:
    """At each tag before a frame, and at each Xing frame that has no tag."""
    first_frame = _after_tags(data, 0)
    marks = [*ID3_TAG.finditer(data), *XING_FRAME.finditer(data)]
    for place in sorted(mark.start() for mark in marks):
        if place > first_frame and MP3_FRAME.match(data, frame := _after_tags(data, place)):
            first_frame = frame
            yield place


def _after_tags(data: mmap, place: int) -> int:
    while tag := ID3_TAG.match(data, place):
        size = sum(byte << 7 * power for power, byte in enumerate(reversed(tag[1])))
        following = NOT_PADDING.search(data, tag.end() + size)
        place = following.start() if following else len(data)
    return place


def _examine(data: mmap, start: int, stop: int) -> AudioPart:
    part, magic = AudioPart(start, stop), data[start : start + 4]
    if data[start + 8 : start + 12] == b"AVI ":
        return _of_size(part, int.from_bytes(data[start + 4 : start + 8], "little"))
    if magic in CHUNKS:
        return _examine_chunks(data, part, CHUNKS[magic])
    if magic == b".snd":
        first = start + int.from_bytes(data[start + 4 : start + 8], "big")
        return _examine_size(data, part, AU, start + 8, 4, first)
    if magic == b"OggS":
        return part._replace(is_broken=not framing.ogg_is_whole(data, start, stop))
    if magic == b"\x1a\x45\xdf\xa3":
        return part._replace(is_broken=not framing.matroska_is_whole(data, start, stop))
    if magic == b"fLaC":
        return part._replace(needs_ffmpeg=framing.flac_outruns_header(data, start, stop))
    if data[start + 4 : start + 8] == b"ftyp":
        framing.check_mp4_fragments(data, start, stop)
    if match := ASF_SIZE.match(data, start):
        return _of_size(part, int.from_bytes(match[1], "little"))
    if match := SPHERE_COUNT.match(data, start):
        return part._replace(samples=int(match[1]))
    if frame := MP3_FRAME.match(data, _after_tags(data, start)):
        xing = XING_FRAME.match(data, frame.start())
        frames = int.from_bytes(xing[2], "big") if xing and xing[1][0] & 1 else 0
        is_mpeg_1 = frame[0][1] >= 0xFA
        return part._replace(samples=frames * (1152 if is_mpeg_1 else 576), needs_ffmpeg=True)
    return part


def _of_size(part: AudioPart, promised: int) -> AudioPart:
    size = part.stop - part.start
    return part._replace(share=size / promised) if size < promised and _is_known(promised) else part


def _is_known(size: int) -> bool:
    """A writer that cannot go back to its header leaves about the largest size that fits there."""
    return not (0x7F000000 <= size <= 0x80000100 or 0xFF000000 <= size < 2**32 or size >= 2**62)


def _examine_chunks(data: mmap, part: AudioPart, chunks: _Chunks) -> AudioPart:
    place, long_size = part.start + chunks.first, None
    while (body := place + chunks.name_size + chunks.width) <= part.stop:
        name, field = data[place : place + 4], place + chunks.name_size
        if name == b"ds64":  # where RF64 keeps the size of its samples
            long_size = body + 8, 8
        elif name == chunks.samples:
            size_field = long_size or (field, chunks.width)
            return _examine_size(data, part, chunks, *size_field, body - chunks.counted)
        elif not name[0]:
            break
        size = max(int.from_bytes(data[field:body], chunks.order) - chunks.counted, 0)
        place = body + size + -size % chunks.alignment
    return part


def _examine_size(
    data: mmap, part: AudioPart, chunks: _Chunks, field: int, width: int, first: int
) -> AudioPart:
    """The size at `field` counts the bytes from `first` to the end of the samples."""
    stated = int.from_bytes(data[field : field + width], chunks.order)
    held = part.stop - first
    if stated == held or held < 0:
        return part
    if stated < held and not _samples_follow(data, first + stated, part.stop, chunks, stated):
        return part
    largest = 256**width - 1
    return part._replace(
        patch=(field - part.start, min(held, largest).to_bytes(width, chunks.order)),
        share=held / stated if held < stated and _is_known(stated) else 1.0,
        needs_ffmpeg=held > largest,
    )


def _samples_follow(data: mmap, end: int, stop: int, chunks: _Chunks, stated: int) -> bool:
    """Whether what lies after the stated end of the samples can only be more of them."""
    if stop - end < min(stated, MAX_JUNK) or TRAILER.match(data, end):
        return False
    for place in (end, end + -stated % chunks.alignment):
        field = place + chunks.name_size
        size = int.from_bytes(data[field : field + chunks.width], chunks.order)
        if re.fullmatch(rb"[ -~]{4}", data[place : place + 4]) and size <= stop - place:
            return False
    return stated < MAX_JUNK or bool(NOT_PADDING.search(data, end, stop))
