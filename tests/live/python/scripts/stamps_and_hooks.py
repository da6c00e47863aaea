# Timers whose reads meet in a list, in an assertion, and across two callbacks of a package's.
import time

import lightning
import torch

a = torch.Tensor(60_000)

stamps = [time.perf_counter()]
a @ a
stamps.append(time.perf_counter())  # expect: timer-misses-gpu-work
print("time:", stamps[1] - stamps[0])
torch.cuda.synchronize()

start = time.perf_counter()
a @ a
assert time.perf_counter() - start < 60  # expect: timer-misses-gpu-work
torch.cuda.synchronize()


class SpeedLog:
    def __init__(self):
        self.seconds = []

    def on_predict_batch_start(self, *_):
        self.began = time.perf_counter()

    def on_predict_batch_end(self, *_):
        self.seconds.append(time.perf_counter() - self.began)  # expect: timer-misses-gpu-work


log = SpeedLog()
lightning.Trainer(callbacks=[log]).predict(lambda batch: batch @ batch, [a] * 5)
print("time:", sorted(log.seconds)[2])
torch.cuda.synchronize()

# Stamps that are only printed are no timer.
moments = [time.time()]
a @ a
moments.append(time.time())
print("time:", moments)
