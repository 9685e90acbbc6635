"""What this machine's processor can do."""

from functools import cache

from llvmlite.binding import get_host_cpu_features


@cache
def has_bfloat16() -> bool:
    """Whether it multiplies such matrices itself. Emulation is slower than float32."""
    return bool(get_host_cpu_features().get("avx512bf16"))
