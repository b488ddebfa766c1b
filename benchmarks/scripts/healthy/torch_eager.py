"""Trains a small classifier."""

import torch
from torch import nn

torch.manual_seed(0)
x, y = torch.randn(8192, 256), torch.randint(10, (8192,))
model = nn.Sequential(nn.Linear(256, 512), nn.ReLU(), nn.Linear(512, 10))
optimizer = torch.optim.Adam(model.parameters())
for _ in range(12):
    for inputs, labels in zip(x.split(128), y.split(128), strict=True):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
print(loss.item())
