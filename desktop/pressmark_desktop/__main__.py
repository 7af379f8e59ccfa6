import sys

from pressmark_desktop.launcher import main

if __name__ == "__main__":
    sys.exit(main())
