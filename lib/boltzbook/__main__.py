"""`python -m boltzbook` is the `boltzbook` command."""

import sys

from boltzbook.cli import main

sys.exit(main())
