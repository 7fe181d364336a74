"""Every fast path against the plain form that it stands for."""

import pytest
import torch
from torch.nn.functional import conv2d, conv_transpose2d, softplus
from torch.testing import assert_close

from boltzbook.kernels import Rng, fixed_weights, product, products, settle, softplus_gain, sums
from boltzbook.models.connections import Conv, connect, with_weight

tuned = pytest.mark.skipif(not products._TUNED, reason="this processor uses torch's own products")


def states(rows, width, ones, seed=0):
    return Rng(seed).uniform(rows, width) < ones


def weights(rows, columns, transposed=False, seed=1):
    return Rng(seed).normal(columns, rows).T if transposed else Rng(seed).normal(rows, columns)


def assert_same(got, wanted):
    """Equal to float32's rounding; `wanted` was worked out in float64."""
    assert got.dtype == torch.float32
    assert_close(got.double(), wanted, rtol=0, atol=3e-6 * max(1, float(wanted.abs().max())))


@pytest.fixture
def routes(monkeypatch):
    """The summing routes that products take, in order."""
    taken = []

    def watch(name, route):
        monkeypatch.setattr(sums, name, lambda *given: (taken.append(name), route(*given))[1])

    for name in ("add_rows", "look_up"):
        watch(name, getattr(sums, name))
    return taken


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    ("rows", "width", "columns", "ones", "route"),
    [
        (128, 784, 500, 0.13, ["add_rows"]),  # in blocks
        (128, 500, 300, 0.05, ["add_rows"]),  # whole, with padded states
        (128, 500, 300, 0.005, ["add_rows"]),  # with empty rows
        (128, 500, 300, 0.0, ["add_rows"]),
        (128, 784, 500, 0.5, []),
        (1, 2000, 1100, 0.9, []),
        (4, 20, 10, 0.1, []),
        (2100, 144, 64, 0.5, ["look_up"]),
        (2100, 25, 70, 1.0, ["look_up"]),  # not a multiple of eight
    ],
)
def test_product_of_states(rows, width, columns, ones, route, transposed, routes):
    x, matrix = states(rows, width, ones), weights(width, columns, transposed)
    bias = Rng(2).normal(2 * columns)[::2]
    assert_same(product(x, matrix, bias), x.double() @ matrix.double() + bias)
    assert routes == (route if products._TUNED else [])


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("ones", [0, 0.2, 1])
def test_product_of_one_chains_states(ones, transposed):
    x, matrix = states(1, 784, ones), weights(784, 500, transposed)
    with fixed_weights(uses=100):
        assert_same(product(x, matrix, matrix[0]), x.double() @ matrix.double() + matrix[0])


@pytest.mark.parametrize(("rows", "width"), [(200, 784), (203, 601), (37, 500), (100, 2100)])
def test_product_of_transposed_or_sliced_states(rows, width):
    x = states(rows, width, 0.12)
    for view in (x.T, x[:, ::2], x[1:].T, x[:1].expand(rows, -1)):
        for columns in (100, 300):
            matrix = weights(view.shape[1], columns)
            assert_same(product(view, matrix), view.double() @ matrix.double())


@pytest.mark.parametrize(
    "matrix", [weights(300, 200), weights(300, 200, True), weights(300, 400)[:, ::2]]
)
def test_product_of_means(matrix):
    for x in (Rng(0).uniform(64, 300), Rng(0).uniform(300, 64).T):
        assert_same(product(x, matrix, matrix[0]), x.double() @ matrix.double() + matrix[0])


def test_other_processors_use_torchs_product(monkeypatch, routes):
    monkeypatch.setattr(products, "_TUNED", False)
    x, matrix = states(128, 784, 0.1), weights(784, 500)
    assert torch.equal(product(x, matrix), x.float() @ matrix)
    assert not routes


def test_product_keeps_autograd_and_float64():
    x, matrix = states(128, 784, 0.1), weights(784, 500).requires_grad_()
    product(x, matrix).sum().backward()
    assert torch.equal(matrix.grad[:, 0], x.sum(0).float())
    assert product(x, matrix.detach().double()).dtype == torch.float64


@pytest.mark.parametrize("shape", [(128, 784, 500), (2100, 144, 64)])
def test_copies_of_weights_do_not_outlive_their_block(shape):
    x, matrix = states(*shape[:2], 0.1), weights(*shape[1:])
    for _ in range(2):
        with fixed_weights(uses=10):
            assert_same(product(x, matrix), x.double() @ matrix.double())
        matrix.neg_()
        assert_same(product(x, matrix), x.double() @ matrix.double())


def test_a_square_matrix_and_its_transpose_have_their_own_copies():
    x, matrix = states(128, 500, 0.1), weights(500, 500)
    with fixed_weights(uses=10):
        for m in (matrix, matrix.T, matrix):
            assert_same(product(x, m), x.double() @ m.double())


@tuned
def test_copies_are_made_once_in_a_block(monkeypatch):
    made, blocks = [], sums.blocks
    monkeypatch.setattr(sums, "blocks", lambda matrix: (made.append(1), blocks(matrix))[1])
    x, matrix = states(128, 784, 0.1), weights(784, 500)
    with fixed_weights(uses=3):
        for _ in range(3):
            product(x, matrix)
    assert len(made) == 1


@pytest.mark.parametrize("n", [2, 40])
@pytest.mark.parametrize(
    ("image", "layer"),
    [
        ((28, 28), Conv(64, 12, 2)),
        ((9, 9, 64), Conv(128, 5, 2)),
        ((32, 32), Conv(50, 18, 14)),
        ((21, 30), Conv(10, (5, 8), (3, 1))),  # the last row is under no patch
        ((20, 17), Conv(9, (4, 5), 1)),
        ((16, 15, 3), Conv(7, 6, 2)),
        ((40, 30), Conv(6, (8, 1), 1)),
    ],
)
def test_convolutions_are_torchs(image, layer, n):
    blank = connect([image, layer])[0]
    c = with_weight(blank, weights(*blank.weight.shape))

    def maps(x, shape):
        return x.double().view(n, *shape).permute(0, 3, 1, 2)

    def flat(x):
        return x.detach().permute(0, 2, 3, 1).reshape(n, -1)

    x, y = (states(n, torch.Size(shape).numel(), 0.12) for shape in (c.below, c.above))
    filters = c.filters.double().requires_grad_()
    up = conv2d(maps(x, c.below), filters, stride=c.stride)
    spare = [(c.below[i] - c.size[i]) % c.stride[i] for i in (0, 1)]
    down = conv_transpose2d(maps(y, c.above), filters, stride=c.stride, output_padding=spare)
    (up * maps(y, c.above)).sum().backward()
    for given in (lambda s: s, torch.Tensor.float):
        assert_same(c.up(given(x)), flat(up))
        assert_same(c.down(given(y)), flat(down))
        assert_same(with_weight(c, c.statistics(given(x), y.float())).filters, filters.grad)


@pytest.mark.parametrize("n", [4000, 2_000_000])
@pytest.mark.parametrize("p", [0, 1e-5, 0.001, 1 / 256, 0.0059, 0.3, 0.5, 255 / 256, 0.9999, 1])
def test_bernoulli_has_its_probability(p, n):
    on = int(Rng(0).bernoulli(torch.full((n,), float(p))).sum())
    assert abs(on - n * p) <= 4.5 * (n * p * (1 - p)) ** 0.5


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_bernoulli_is_a_comparison_with_a_32_bit_uniform(dtype):
    """Each of the 256 first bytes meets each probability, with the other 24 bits fixed."""
    steps = torch.arange(257, dtype=dtype) / 256
    beside = [steps.nextafter(torch.tensor(end, dtype=dtype)) for end in (0, 1)]
    p = torch.cat([steps, *beside, Rng(0).uniform(500).to(dtype)])[:, None].expand(-1, 256)
    first = torch.arange(256, dtype=torch.uint8).repeat(len(p))
    for rest in (0.0, 0.4375, 1 - 2**-24):

        class Fixed:
            def random_raw(self, n):
                return first.view(torch.int64).numpy()

            def random(self, n, dtype, rest=rest):
                return torch.full((n,), rest).numpy()

        rng = Rng(0)
        rng._bits = rng._numpy = Fixed()
        assert torch.equal(rng.bernoulli(p), (first.view(p.shape).double() + rest) / 256 < p)


def test_neighbouring_draws_are_independent():
    x = Rng(0).bernoulli(torch.full((100_000, 16), 0.3)).float()
    assert (torch.corrcoef(x.T) - torch.eye(16)).abs().max() < 4.5 / 100_000**0.5


@pytest.mark.parametrize("shape", [(), (3, 5), (200, 101)])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64])
def test_a_restored_generator_draws_the_same_states(shape, dtype):
    p, rng, other = torch.full(shape, 0.3, dtype=dtype, requires_grad=True), Rng(0), Rng(1)
    rng.bernoulli(p)
    other.state = rng.state
    x = rng.bernoulli(p)
    assert (x.shape, x.dtype) == (shape, torch.bool)
    assert torch.equal(x, other.bernoulli(p))


@pytest.mark.parametrize("shape", [(8, 1), (8, 7), (128, 785)])
@pytest.mark.parametrize(("size", "step"), [(5, 1e-4), (5, 1), (300, 1e-3), (300, 300)])
def test_softplus_gain(shape, size, step):
    old = size * Rng(0).normal(*shape)
    new = old + step * Rng(1).normal(*shape)
    terms = softplus(new.double(), threshold=700) - softplus(old.double(), threshold=700)
    error = (softplus_gain(new, old) - terms.sum(1)).abs()
    assert (error <= 1e-6 * (shape[1] ** 0.5 + terms.abs().sum(1))).all()


def test_settling_gives_each_row_its_own_fixed_point():
    target, speed, rows = Rng(0).normal(50, 3), 0.2 + 0.7 * Rng(1).uniform(50, 1), []

    def step(given, state):
        rows.append(len(state[0]))
        return {0: state[0].lerp(given[0], given[1])}

    found = settle(step, {0: target, 1: speed}, {0: torch.zeros(50, 3)}, 200, 1e-5)
    assert_close(found[0], target, rtol=0, atol=1e-4)
    assert rows[0] == 50 and rows[-1] <= 8 and len(rows) < 200
