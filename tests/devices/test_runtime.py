import sys

import pytest

from dureader.devices.runtime import mkl_kernels
from helpers import shell

AVX512 = "avx512f avx512dq avx512cd avx512bw avx512vl"


@pytest.mark.parametrize(
    ("vendor", "flags", "kernels"),
    [
        ("AuthenticAMD", "sse2 avx", None),
        ("AuthenticAMD", "avx avx2", "5"),
        ("AuthenticAMD", "avx avx2 avx512f", "5"),
        ("AuthenticAMD", f"avx avx2 {AVX512}", "7"),
        ("GenuineIntel", f"avx avx2 {AVX512}", None),
    ],
)
def test_mkl_is_given_only_instructions_that_the_processor_has(vendor, flags, kernels):
    assert mkl_kernels(f"vendor_id\t: {vendor}\nflags\t\t: {flags}\n") == kernels


def test_the_users_own_mkl_settings_are_kept():
    own = {"MKL_DEBUG_CPU_TYPE": "0", "MKL_NUM_THREADS": "3"}
    program = (
        "import os; from dureader.devices.runtime import load_paddle; load_paddle();"
        "print(os.environ['MKL_DEBUG_CPU_TYPE'], os.environ['MKL_NUM_THREADS'])"
    )
    assert shell(sys.executable, "-c", program, **own).out.split() == ["0", "3"]
