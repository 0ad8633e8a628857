"""`python -m magickcl` is the `magickcl` command."""

import sys

from magickcl.cli import console

sys.exit(console())
