"""Stage 02 in PyTorch. `python -m 02_lstm_cell.tests.reference` writes the golden file."""

import torch
from torch import Tensor

from common.support.testing.golden import write_golden

BATCH, STEPS, INPUTS, WIDTH = 3, 7, 5, 8


def lstm(x: Tensor, weights: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The formulas of lstm.hpp. The rows of `weights` are those of Wx, those of Wh, and b."""
    w_input, w_hidden, bias = weights.split([INPUTS, WIDTH, 1])
    outputs = []
    for t in range(STEPS):
        sums = x[:, t] @ w_input + hidden @ w_hidden + bias
        i, f, g, o = sums.chunk(4, dim=1)
        cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
        hidden = o.sigmoid() * cell.tanh()
        outputs.append(hidden)
    return torch.stack(outputs, dim=1), hidden, cell


def library_output(x: Tensor, weights: Tensor, hidden: Tensor, cell: Tensor) -> Tensor:
    """The same from torch.nn.LSTM, which keeps its matrices transposed and has a second bias."""
    w_input, w_hidden, bias = weights.split([INPUTS, WIDTH, 1])
    layer = torch.nn.LSTM(INPUTS, WIDTH, batch_first=True).double()
    layer.load_state_dict(
        {
            "weight_ih_l0": w_input.T,
            "weight_hh_l0": w_hidden.T,
            "bias_ih_l0": bias[0],
            "bias_hh_l0": torch.zeros(4 * WIDTH),
        }
    )
    output: Tensor = layer(x, (hidden[None], cell[None]))[0]
    return output


def uniform(*shape: int) -> Tensor:
    return (2 * torch.rand(shape) - 1).double()


def main() -> None:
    torch.manual_seed(0)
    given = {
        "input": uniform(BATCH, STEPS, INPUTS),
        "weights": uniform(INPUTS + WIDTH + 1, 4 * WIDTH),
        "hidden": uniform(BATCH, WIDTH),
        "cell": uniform(BATCH, WIDTH),
    }
    arguments = [array.requires_grad_() for array in given.values()]
    results = lstm(*arguments)
    torch.testing.assert_close(results[0], library_output(*arguments))

    d_results = [uniform(*result.shape) for result in results]
    gradients = torch.autograd.grad(results, arguments, d_results)

    arrays = dict(given)
    names = ["output", "final_hidden", "final_cell"]
    for name, result, d_result in zip(names, results, d_results, strict=True):
        arrays |= {name: result, f"d_{name}": d_result}
    for name, gradient in zip(given, gradients, strict=True):
        arrays[f"d_{name}"] = gradient
    write_golden(__file__, "lstm", arrays)


if __name__ == "__main__":
    main()
