# Picks the valid rows of each batch with a boolean mask, and copies each batch's predictions to the host.
import torch
from torch import nn

torch.manual_seed(0)
torch.set_grad_enabled(False)
encoder = nn.Linear(4096, 4096).cuda()
head = nn.Linear(4096, 4096).cuda()
batches = torch.randn(16, 4096, 4096, device="cuda")
valid = torch.arange(4096, device="cuda") % 4 != 0

predictions = []
for batch in batches:
    features = encoder(batch).relu()
    kept = features[valid]  # expect: hidden-sync
    classes = head(kept).argmax(dim=1)
    predictions.append(classes.cpu())  # expect: hidden-sync
everything = torch.cat(predictions)
print("result:", len(everything), int(everything[0]))
