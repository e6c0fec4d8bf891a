"""An editor that can be killed or frozen: it starts `piact acp` as Zed does, and passes on the bytes."""

import os
import subprocess
import threading


def pump(source, target):
    with open(target, "wb", closefd=False) as writer:
        while data := os.read(source, 1 << 16):
            writer.write(data)
            writer.flush()


relay = subprocess.Popen(
    ["piact", "acp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
)
(output := threading.Thread(target=pump, args=(relay.stdout.fileno(), 1))).start()
pump(0, relay.stdin.fileno())
relay.stdin.close()
output.join()
relay.wait()
