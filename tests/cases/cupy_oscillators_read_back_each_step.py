# Steps a field of oscillators in CuPy, and fetches the energy and a few probes on every step.
import cupy as cp

position = cp.ones(1 << 26, dtype=cp.float64)
velocity = cp.zeros(1 << 26, dtype=cp.float64)
dt = 0.01

energies, probes = [], []
for _ in range(25):
    velocity -= dt * cp.sin(position)
    energy = (velocity * velocity).sum()
    energies.append(float(energy))  # expect: hidden-sync
    position += dt * velocity
    velocity *= 0.999
    probes.append(position[:8].get())  # expect: hidden-sync
print("result:", round(energies[-1] / position.size, 4), round(float(probes[-1][0]), 4))
