# One call blocks for every weight. There is no loop of the script's to mend.
# expect: clean
import torch
from torch.nn.module import Module

Module(*[torch.Tensor(2000)] * 8).cuda()
