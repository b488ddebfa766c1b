"""ResNet-18 inference. The first call, which compiles, has a mode of its own."""

from itertools import chain, repeat

import torch
from torchvision.models import resnet18

MODES = {"no_grad": torch.no_grad, "inference": torch.inference_mode}
HELD = []


def hold_a_graph(batch):
    """A process's first CUDA graph makes tensors that all later ones update (pytorch#135892).

    If that happened under inference_mode, recording one under no_grad would fail.
    """
    HELD.append(torch.cuda.CUDAGraph())
    with torch.cuda.graph(HELD[0]):
        batch.clone()


def prepare(
    device,
    images=2,
    pixels=112,
    compiled=True,
    cuda_graphs=True,
    first="no_grad",
    later="inference",
):
    torch.manual_seed(0)
    dtype = torch.float16 if device == "cuda" else torch.float32
    batch = torch.rand(images, 3, pixels, pixels).to(device, dtype)
    model = resnet18().to(device, dtype).eval()
    if compiled:
        model = torch.compile(model, mode="reduce-overhead" if cuda_graphs else "default")
    if compiled and cuda_graphs and device == "cuda" and (first, later) == ("inference", "no_grad"):
        hold_a_graph(batch)
    modes = chain([MODES[first]], repeat(MODES[later]))

    def infer():
        with next(modes)():
            return model(batch)

    return infer


if __name__ == "__main__":
    infer = prepare("cuda" if torch.cuda.is_available() else "cpu")
    print([infer().sum().item() for _ in range(3)])
