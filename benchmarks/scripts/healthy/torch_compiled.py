"""Trains a small classifier that is compiled once."""

import torch
from torch import nn

torch.manual_seed(0)
x, y = torch.randn(8192, 256), torch.randint(10, (8192,))
layers = nn.Sequential(nn.Linear(256, 1024), nn.GELU(), nn.LayerNorm(1024), nn.Linear(1024, 10))
model = torch.compile(layers)
optimizer = torch.optim.SGD(layers.parameters(), lr=0.01)
for _ in range(40):
    for inputs, labels in zip(x.split(512), y.split(512), strict=True):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
print(loss.item())
