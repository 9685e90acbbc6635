"""A small encoder of shorten-compressed SPHERE files, the format of the WSJ0 discs.

It writes version 2 of the stream: each block is the Rice-coded first differences of its samples.
"""

import numpy as np

BLOCK = 256
SIGNED_16_LITTLE_ENDIAN = 5
DIFFERENCES, QUIT, BLOCK_SIZE = 1, 4, 5


def rice(value, width):
    """The high bits in unary, then the `width` low ones."""
    low = f"{value % (1 << width):0{width}b}" if width else ""
    return "0" * (value >> width) + "1" + low


def number(value):
    return rice(value.bit_length(), 2) + rice(value, value.bit_length())


def shorten(samples):
    channels, predictor_order, running_means, skipped_bytes = 1, 0, 0, 0
    header = SIGNED_16_LITTLE_ENDIAN, channels, BLOCK, predictor_order, running_means, skipped_bytes
    codes = list(map(number, header))
    differences = np.diff(samples.astype(int), prepend=0)
    for start in range(0, len(samples), BLOCK):
        block = differences[start : start + BLOCK].tolist()
        if len(block) < BLOCK:
            codes += [rice(BLOCK_SIZE, 2), number(len(block))]
        energy = int(np.abs(block).mean()).bit_length()
        codes += [rice(DIFFERENCES, 2), rice(energy, 3)]
        codes += [rice(2 * step if step >= 0 else ~(2 * step), energy + 1) for step in block]
    bits = "".join([*codes, rice(QUIT, 2)])
    bits += "0" * (-len(bits) % 32)
    return b"ajkg\x02" + int(bits, 2).to_bytes(len(bits) // 8, "big")


def shortened_sphere(samples, rate=16000):
    """The file that holds these 16-bit samples."""
    header = (
        "NIST_1A\n   1024\n"
        "channel_count -i 1\n"
        f"sample_count -i {len(samples)}\n"
        f"sample_rate -i {rate}\n"
        "sample_n_bytes -i 2\n"
        "sample_byte_format -s2 01\n"
        "sample_sig_bits -i 16\n"
        "sample_coding -s26 pcm,embedded-shorten-v2.00\n"
        "end_head\n"
    )
    return header.encode().ljust(1024) + shorten(samples)
