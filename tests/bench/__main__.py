"""python -m tests.bench [peers] [generated] [interfaces] [soak]: prints the tables of docs/performance.md."""

import sys

from tests.bench import generated, interfaces, peers, soak

PARTS = {"peers": peers.report, "generated": generated.report, "interfaces": interfaces.report, "soak": soak.report}

for name in sys.argv[1:] or PARTS:
    for line in PARTS[name]():
        print(line, flush=True)
