# A number that changes is written into a CuPy kernel's source.
import time

import cupy

field = cupy.ones(1 << 24, dtype=cupy.float32)
for step in range(15):
    source = f"y = x * {1 - step / 100 - time.time() % 1e-3}f"
    field = cupy.ElementwiseKernel("float32 x", "float32 y", source, "decay")(field)  # expect: recompiled-in-loop
print(field.get()[0])
