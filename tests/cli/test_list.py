import re

import pytest

from gearflow.catalogue.datasets import BUILTIN
from gearflow.catalogue.models import builtin_models
from gearflow.catalogue.options import OPTIONS
from gearflow.cli.main import main


@pytest.fixture
def listed(capsys):
    def listed(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["list", *arguments])
        return stop.value.code, "".join(capsys.readouterr())

    return listed


def test_everything_is_listed(listed):
    names = set(re.findall(r"^  (\S+)", listed()[1], re.MULTILINE))
    assert names >= {*BUILTIN, *builtin_models(), *OPTIONS, "seeds", "authors", "ablation"}


@pytest.mark.parametrize(
    ("arguments", "code", "pattern"),
    [
        (["gcnii", "--dataset", "citeseer", "--recipe", "authors"], 0, r"width +256 +recipe authors"),
        (["models"], 0, r"(?s)gcn +nodes, \w+, \w+ .*label-propagation +nodes .*ncn +links "),
        (["gae"], 0, r"decoder +mlp"),
        (["gcn", "--task", "graphs"], 0, r"pooling +\w+"),
        (["ncn", "--task", "nodes"], 2, "is for links"),
        (["decay"], 0, "if `skip` is gear"),
        (["cora"], 0, "2,708"),
        (["modls"], 2, "Did you mean `models`"),
        (["gcn", "--recipe", "author"], 2, "Did you mean `authors`"),
        (["gcn", "--dataset", "coar"], 2, "Did you mean `cora`"),
    ],
)
def test_one_thing(listed, arguments, code, pattern):
    result = listed(*arguments)
    assert result[0] == code
    assert re.search(pattern, result[1])
