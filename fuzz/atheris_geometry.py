"""Coverage-guided fuzzing of geometry and number arguments. For an hour, from the project's root:

python -m fuzz.atheris_geometry -max_total_time=3600 -max_len=48 -timeout=5 -artifact_prefix=/tmp/
"""

import sys

import atheris

with atheris.instrument_imports(include=["magickcl"]):
    from fuzz.test_parsers import GEOMETRY_WORDS, check_geometry, spelled

if __name__ == "__main__":
    atheris.Setup(sys.argv, lambda data: check_geometry(spelled(data, GEOMETRY_WORDS)))
    atheris.Fuzz()
