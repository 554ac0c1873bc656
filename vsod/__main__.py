"""``python -m vsod``."""

import sys

from vsod.cli import main

if __name__ == "__main__":
    sys.exit(main())
