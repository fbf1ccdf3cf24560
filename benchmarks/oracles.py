"""The losses beside those of lightly and pytorch-metric-learning, which it needs installed."""

import torch
from lightly.loss import DCLLoss, NegativeCosineSimilarity, NTXentLoss
from pytorch_metric_learning.losses import SupConLoss

from rarebird.neural import losses

torch.manual_seed(0)
a, b, queue = (torch.nn.functional.normalize(torch.randn(rows, 32)) for rows in (64, 64, 256))
labels, moco = torch.randint(9, (64,)), NTXentLoss(0.2, memory_bank_size=(256, 32))
moco.memory_bank.bank = queue.clone()
pairs = {
    "simclr": (losses.nt_xent(a, b), NTXentLoss(0.5)(a, b)),
    "moco": (losses.info_nce(a, b, queue), moco(a, b)),
    "byol, simsiam": (losses.negative_cosine(a, b), NegativeCosineSimilarity()(a, b)),
    "aag, on two views": (losses.gnt_xent(a, b), DCLLoss(0.1)(a, b)),
    "supcon": (losses.supcon(a, labels), SupConLoss(0.1)(a, labels)),
}
for name, (ours, theirs) in pairs.items():
    print(f"{name:18} {ours:.6f} {theirs:.6f}")
