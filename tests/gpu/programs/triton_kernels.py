"""A Triton kernel that reads down columns, one that streams, and a library's product."""

import torch
import triton
import triton.language as tl


@triton.jit
def read_columns(source, target, side, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(source + rows * side + tl.program_id(1))  # cause: uncoalesced
    tl.store(target + tl.program_id(1) * side + rows, values)


@triton.jit
def add_one(source, target, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, tl.load(source + at) + 1)  # cause: memory-bandwidth


side = 8192
source = torch.ones(side, side, device="cuda")
target = torch.empty_like(source)
read_columns[(side // 256, side)](source, target, side, BLOCK=256)
add_one[(side * side // 1024,)](source, target, BLOCK=1024)
halves = source.bfloat16()
print("result", (halves @ halves)[0, 0].item())
