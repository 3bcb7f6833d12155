import tracemalloc

import pytest

from gearflow.ops.buffers import new_floats, reusing_buffers


def test_a_buffer_is_used_again_only_when_no_tensor_holds_it():
    with reusing_buffers():
        first = new_floats(3, 4)
        address, row = first.data_ptr(), first[1].numpy()
        del first
        assert new_floats(3, 4).data_ptr() != address
        del row
        assert new_floats(3, 4).data_ptr() == address


@pytest.fixture
def traced():
    tracemalloc.start()
    with reusing_buffers():
        yield
    tracemalloc.stop()


@pytest.mark.parametrize(("rows", "width", "shapes", "most"), [(10_000, 64, 200, 40e6), (1, 1, 2000, 5e6)])
def test_ever_new_shapes_take_bounded_memory_and_spare_the_shape_in_use(traced, rows, width, shapes, most):
    new_floats(5, 5).fill_(7)
    for more in range(shapes):
        new_floats(rows + more, width)
        assert new_floats(5, 5)[0, 0] == 7
    assert tracemalloc.get_traced_memory()[1] < most


def test_a_large_epoch_that_repeats_gets_its_buffers_back(traced):
    def epoch():
        addresses = set()
        for width in (64, 80):
            addresses |= {x.data_ptr() for x in [new_floats(10_000, width) for _ in range(40)]}
        return addresses

    first = epoch()
    assert tracemalloc.get_traced_memory()[0] > 200e6
    assert epoch() == first
