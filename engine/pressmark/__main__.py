"""`python -m pressmark` is the `pressmark` command."""

import sys

from pressmark.cli import main

if __name__ == "__main__":
    sys.exit(main())
