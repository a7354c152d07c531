"""The peak resident memory of this process, on Linux."""

import re
from pathlib import Path


def peak() -> int:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found is not None
    return 1024 * int(found[1])
