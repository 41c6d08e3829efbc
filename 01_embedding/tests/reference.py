"""Stage 01 in PyTorch. `python -m 01_embedding.tests.reference` writes the golden file."""

import torch
from torch.nn import functional

from common.support.testing.golden import write_golden

VOCABULARY, WIDTH, BATCH, NEGATIVES, STEPS, RATE = 13, 7, 9, 3, 5, 0.1


def negative_sampling(centres: torch.Tensor, candidates: torch.Tensor) -> torch.Tensor:
    """Each example's loss. Its first candidate is the real neighbour."""
    scores = torch.einsum("ew,ekw->ek", centres, candidates)
    return -functional.logsigmoid(scores[:, 0]) - functional.logsigmoid(-scores[:, 1:]).sum(1)


def main() -> None:
    torch.manual_seed(0)
    centre_table = torch.randn(VOCABULARY, WIDTH, requires_grad=True)
    candidate_table = torch.randn(VOCABULARY, WIDTH, requires_grad=True)
    centre_ids = torch.randint(VOCABULARY, (STEPS, BATCH))
    candidate_ids = torch.randint(VOCABULARY, (STEPS, BATCH, 1 + NEGATIVES))
    golden = {
        "centre_table": centre_table.clone(),
        "candidate_table": candidate_table.clone(),
        "centre_ids": centre_ids,
        "candidate_ids": candidate_ids,
    }

    optimizer = torch.optim.SGD([centre_table, candidate_table], lr=RATE)
    mean_losses = []
    for step in range(STEPS):
        centres = functional.embedding(centre_ids[step], centre_table)
        candidates = functional.embedding(candidate_ids[step], candidate_table)
        losses = negative_sampling(centres, candidates)
        if step == 0:
            inputs = {"centres": centres, "candidates": candidates, "table": candidate_table}
            gradients = torch.autograd.grad(losses.sum(), list(inputs.values()), retain_graph=True)
            golden |= {"centres": centres, "candidates": candidates, "losses": losses}
            golden |= {f"d_{name}": value for name, value in zip(inputs, gradients, strict=True)}
        optimizer.zero_grad()
        torch.autograd.backward(losses.sum())
        optimizer.step()
        mean_losses.append(losses.mean())

    golden["mean_losses"] = torch.stack(mean_losses)
    golden["word_vectors"] = centre_table + candidate_table
    write_golden(__file__, "skip_gram", golden)


if __name__ == "__main__":
    main()
