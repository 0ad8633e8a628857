"""Coverage-guided fuzzing of kernel strings and mask tables. For an hour, from the project's root:

python -m fuzz.atheris_kernels -max_total_time=3600 -max_len=96 -timeout=20 -artifact_prefix=/tmp/
"""

import sys

import atheris

with atheris.instrument_imports(include=["magickcl"]):
    from fuzz.test_parsers import KERNEL_WORDS, check_kernel_string, check_table, spelled


def fuzz_one(data):
    text = spelled(data, KERNEL_WORDS)
    check_kernel_string(text)
    check_table(text)


if __name__ == "__main__":
    atheris.Setup(sys.argv, fuzz_one)
    atheris.Fuzz()
