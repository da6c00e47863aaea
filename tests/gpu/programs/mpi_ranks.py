"""Each rank mistimes its own product, waits, and then adds its result to the others'."""

import time

import cupy
from mpi4py import MPI

x = cupy.ones((4096, 4096), dtype=cupy.float32)
x @ x
cupy.cuda.Device().synchronize()
start = time.perf_counter()
y = x @ x
elapsed = time.perf_counter() - start  # @wrong_timer
cupy.cuda.Device().synchronize()  # another rank may rely on this, for all that a trace can show
MPI.COMM_WORLD.Barrier()
total = MPI.COMM_WORLD.allreduce(float(y[0, 0]))
if MPI.COMM_WORLD.rank == 0:
    print(total)
