"""Runs in the guest: takes shell commands from the second serial port and answers with their output."""

import json
import subprocess
import tempfile
import tty

with open("/dev/ttyS1", "rb", buffering=0) as requests, open("/dev/ttyS1", "w") as replies:
    tty.setraw(requests)
    print(json.dumps([0, "ready"]), file=replies, flush=True)
    for line in requests:
        # A file, not a pipe, so that what the command leaves running does not hold the answer back.
        with tempfile.TemporaryFile("w+", errors="replace", dir="/run") as output:
            command = ["bash", "-ec", json.loads(line)]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            output.seek(0)
            print(json.dumps([done.returncode, output.read()[-50_000:]]), file=replies, flush=True)
