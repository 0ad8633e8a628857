"""Coverage-guided fuzzing of the command line's options. For an hour, from the project's root:

python -m fuzz.atheris_options -max_total_time=3600 -max_len=64 -timeout=5 -artifact_prefix=/tmp/
"""

import sys

import atheris

with atheris.instrument_imports(include=["magickcl"]):
    from fuzz.test_options import OPTIONS, VALUE_WORDS, check_command
    from fuzz.test_parsers import spelled


def words_of(data):
    """Byte 0 starts an option, and the next byte picks it. Byte 1 parts its arguments."""
    words = []
    for group in filter(None, data.split(b"\0")):
        words.append(OPTIONS[group[0] % len(OPTIONS)])
        vocabulary = VALUE_WORDS[group[0] % 3 * 64 :]  # A byte reaches only 128 words.
        words += [spelled(part, vocabulary) for part in group[1:].split(b"\1") if part]
    return words


if __name__ == "__main__":
    atheris.Setup(sys.argv, lambda data: check_command(words_of(data)))
    atheris.Fuzz()
