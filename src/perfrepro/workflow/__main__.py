"""Runs one job of the workflow, for the process with the given number."""

import signal
import sys

if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback while the imports run

from perfrepro.workflow.jobs import main

sys.exit(main(int(sys.argv[1]), is_of_sweep="sweep" in sys.argv[2:]))
