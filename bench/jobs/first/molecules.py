"""A graph network trains on 16 molecules at a time. Fix: 4,096. Prints the time for 16."""

import sys

import torch
from torch import nn
from torch_geometric.nn import GIN, global_add_pool

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, measure, size, start  # noqa: E402

GRAPHS = 16 if start() == "slow" else size(4096, 32)
ATOMS = 32
torch.set_float32_matmul_precision("high")
network = GIN(32, size(512), num_layers=5, out_channels=8).to(DEVICE)
optimizer = torch.optim.Adam(network.parameters(), 1e-5, fused=True)
with torch.device(DEVICE):
    atoms = torch.arange(GRAPHS * ATOMS)
    molecule = atoms // ATOMS
    ring = torch.stack([atoms, molecule * ATOMS + (atoms + 1) % ATOMS])
    bonds = torch.cat([ring, ring.flip(0)], dim=1)
    features, properties = torch.randn(len(atoms), 32), torch.randn(GRAPHS, 8)


def step(_: int) -> None:
    optimizer.zero_grad()
    predicted = global_add_pool(network(features, bonds), molecule, GRAPHS)
    nn.functional.l1_loss(predicted, properties).backward()
    optimizer.step()


measure(step, worth=GRAPHS // 16)
