# Evaluates a model on pinned batches from a DataLoader with workers, and keeps the count on the GPU.
# expect: clean
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


@torch.no_grad()
def main():
    torch.manual_seed(0)
    dataset = TensorDataset(torch.randn(8192, 32), torch.randint(0, 10, (8192,)))
    loader = DataLoader(dataset, batch_size=512, num_workers=2, pin_memory=True)
    layers = [nn.Linear(32, 8192, device="cuda"), nn.ReLU()]
    for _ in range(4):
        layers += [nn.Linear(8192, 8192, device="cuda"), nn.ReLU()]
    model = nn.Sequential(*layers, nn.Linear(8192, 10, device="cuda")).eval()
    correct = torch.zeros((), dtype=torch.long, device="cuda")
    for features, labels in loader:
        features = features.to("cuda", non_blocking=True)
        labels = labels.to("cuda", non_blocking=True)
        correct += (model(features).argmax(dim=1) == labels).sum()
    print("result:", round(correct.item() / len(dataset), 2))


if __name__ == "__main__":
    main()
