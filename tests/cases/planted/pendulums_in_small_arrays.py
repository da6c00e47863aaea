# A hundred pendulums take many CuPy kernels a step, and each has next to nothing to do.
import cupy

angle, speed = cupy.linspace(0.1, 1.5, 100), cupy.zeros(100)
for _ in range(8000):
    speed = speed - 0.001 * (9.81 * cupy.sin(angle) + 0.1 * speed)  # expect: launch-bound
    angle += 0.001 * speed
print(angle.get()[0])
