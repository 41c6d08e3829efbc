"""Stage 00 in PyTorch. `python -m 00_popcorn.tests.reference` writes the golden file."""

import torch

from common.support.testing.golden import write_golden


def main() -> None:
    torch.manual_seed(0)
    corn = 2 * torch.rand(300)
    popcorn = corn * 42
    total = (popcorn >= 42).sum()
    write_golden(__file__, "popcorn", {"corn": corn, "popcorn": popcorn, "total": total})


if __name__ == "__main__":
    main()
