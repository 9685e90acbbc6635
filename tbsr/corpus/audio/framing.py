"""Whether the pages, blocks or frames of a compressed file run unbroken from `start` to `stop`.

A file that was recorded live states no length, but a cut nearly always falls inside one of these.
"""

import re
from mmap import mmap

from tbsr.corpus.audio.samples import BREAKS_OFF, BadAudioError

OGG_HEADER_SIZE = 27
#: The elements of Matroska whose content is walked through: Segment and Cluster.
SEGMENT, CLUSTER = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
#: A FLAC file's first frame. The others repeat its first three bytes, but for the last.
FIRST_FLAC_FRAME = re.compile(rb"(\xff\xf8.).\0", re.DOTALL)


def ogg_is_whole(data: mmap, start: int, stop: int) -> bool:
    """Whether no page is missing. A last page that is cut is an error."""
    place, numbers = start, dict[bytes, int]()
    while place < stop and b"OggS".startswith(data[place : min(place + 4, stop)]):
        table = place + OGG_HEADER_SIZE
        if table > stop:
            raise BadAudioError(BREAKS_OFF)
        track = data[place + 14 : place + 18]
        number = int.from_bytes(data[place + 18 : place + 22], "little")
        # A recording of a broadcast keeps its headers, and joins it at some later page.
        if numbers.get(track, 0) > 2 and number != numbers[track] + 1:
            return False
        numbers[track] = number
        body = table + data[table - 1]
        place = body + sum(data[table:body])
    if place > stop:
        raise BadAudioError(BREAKS_OFF)
    return data.find(b"OggS", place, stop) < 0


def matroska_is_whole(data: mmap, start: int, stop: int) -> bool:
    place = start
    while place < stop:
        # The leading zeros of an element's name, and of its size, tell how many bytes it has.
        field = place + 9 - data[place].bit_length()
        if field > place + 4 or field >= stop or not data[field]:
            return False
        width = 9 - data[field].bit_length()
        size = int.from_bytes(data[field : field + width], "big") - (1 << 7 * width)
        name, place = data[place:field], field + width
        if name == SEGMENT:
            stop = min(stop, place + size) if size else stop
        elif name != CLUSTER:
            place += size
    return place == stop


def check_mp4_fragments(data: mmap, start: int, stop: int) -> None:
    """Each fragment states only its own length."""
    place, is_fragmented = start, False
    while place + 8 <= stop:
        size, name = int.from_bytes(data[place : place + 4], "big"), data[place + 4 : place + 8]
        if size == 1:
            size = int.from_bytes(data[place + 8 : place + 16], "big")
        if size < 8:
            return
        is_fragmented |= name == b"moof"
        place += size
        if is_fragmented and place > stop and name in (b"moof", b"mdat"):
            raise BadAudioError(BREAKS_OFF)


def flac_outruns_header(data: mmap, start: int, stop: int) -> bool:
    """Whether a frame near the end has a number that the header's count does not reach."""
    if not (first := FIRST_FLAC_FRAME.search(data, start, stop)):
        return False
    frame_size = int.from_bytes(data[start + 10 : start + 12], "big")
    count = int.from_bytes(data[start + 21 : start + 26], "big") % 2**36
    last = data.rfind(first[1], start, stop)
    number = data[last + 4 : last + 8].decode(errors="replace")[:1]  # coded as in UTF-8
    return number not in ("", "\ufffd") and ord(number) * frame_size > count
