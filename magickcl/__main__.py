"""`python -m magickcl` is the `magickcl` command."""

import sys

from magickcl.cli import main

sys.exit(main())
