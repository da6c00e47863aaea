import time

import torch

a = torch.Tensor(100_000)
start = time.process_time()
a @ a
torch.cuda.synchronize()
print("time:", time.process_time() - start)  # expect: timer-counts-cpu-time

start = time.thread_time()
time.sleep(0.01)
print("time:", time.thread_time() - start)
