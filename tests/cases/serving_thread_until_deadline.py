# Serves requests on a thread until a deadline, timing each one, while the main thread logs stamped heartbeats.
# expect: clean
import sys
import threading
import time
from datetime import UTC, datetime

import torch

weights = torch.eye(4096, device="cuda")
request = torch.full((4096, 4096), 3.0, device="cuda")
latencies, answers = [], []


def serve(seconds):
    answer = torch.relu(request @ weights)
    torch.cuda.synchronize()
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        received = time.perf_counter()
        answer = torch.relu(request @ weights)
        print(f"{datetime.now(UTC):%H:%M:%S.%f} queued", file=sys.stderr)
        torch.cuda.current_stream().synchronize()
        latencies.append(time.perf_counter() - received)
    answers.append(answer[0, 0].item())


server = threading.Thread(target=serve, args=(0.4,))
server.start()
while server.is_alive():
    print(f"{datetime.now(UTC).isoformat()} served {len(latencies)}", file=sys.stderr)
    server.join(timeout=0.1)
print(f"time: {len(latencies)} requests, slowest {max(latencies) * 1e3:.2f} ms")
print("result:", answers)
