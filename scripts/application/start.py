"""Where each program of the application directory starts, and so each process that they start in turn."""

import multiprocessing
import os
import sys
import sysconfig
from pathlib import Path

from loky.backend.context import set_start_method

# The kernels are compiled on the builder's computer, for the oldest processor that NumPy supports.
if sysconfig.get_platform().endswith(("amd64", "x86_64")):
    os.environ.update(NUMBA_CPU_NAME="x86-64-v2", NUMBA_CPU_FEATURES="+popcnt")
else:
    os.environ.update(NUMBA_CPU_NAME="generic")
os.environ.pop("NUMBA_CACHE_DIR", None)
# Loky's own method starts a worker with `python -m`, and here there is no python.
set_start_method("spawn")
multiprocessing.freeze_support()

if Path(sys.executable).stem.lower() == "pressmark-desktop":
    from pressmark_desktop.launcher import main
else:
    from pressmark.cli import main

sys.exit(main())
