import re
from pathlib import Path

import pytest

from gearflow.cli.main import main


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = ["[red]", "b\x1b[2J"]
    rows = "".join(f"n{n},{'' if n == 3 else n * n},{labels[n % 2]}\n" for n in range(10))
    Path("nodes.csv").write_text("id,size,label\n" + rows + "lone,7,\n")
    Path("edges.csv").write_text("".join(f"n{n},n{n + 1}\n" for n in range(9)) + "n0,n0\nn1,n0\n")


def shown(capsys, *arguments):
    with pytest.raises(SystemExit) as caught:
        main(["inspect", *arguments])
    output = capsys.readouterr()
    return caught.value.code, re.sub(" +", " ", output.out + output.err)


def test_two_files(capsys):
    code, text = shown(capsys, "--edges", "edges.csv", "--nodes", "nodes.csv")
    assert code == 0
    for line in (
        "nodes 11 (1 without a label, 1 without an edge)",
        "components 2 (the largest has 10 nodes)",
        "diameter 9\n",
        "homophily 0.000",
        "missing 4.55%",
        "self edges dropped: 1",
        "[red] 5 3 1 1",
        "b\\x1b[2J 5 3 1 1",
    ):
        assert line in text


def test_a_spec_shows_its_own_split_and_refuses_an_impossible_one(capsys):
    Path("specs").mkdir()
    spec = "datasets: [{name: shop, edges: ../edges.csv, nodes: ../nodes.csv}]\nmodels: [gcn]\n"
    Path("specs/a.yaml").write_text(spec + "split: {per_class: 2, validation: 1}\n")
    code, text = shown(capsys)
    assert code == 0 and "(all) 10 4 1 5" in text
    Path("specs/a.yaml").write_text(spec + "split: {per_class: 6, validation: 1}\n")
    code, text = shown(capsys, "a")
    assert code == 2 and "diameter 9" in text and "dataset shop: split: per_class is 6" in text


def test_it_says_when_directions_are_dropped_and_how_to_keep_them(capsys):
    text = shown(capsys, "--edges", "edges.csv", "--nodes", "nodes.csv")[1]
    assert "directions dropped; 8 edges are listed one way only, such as n1 → n2" in text
    assert "`directed: true`" in text
    Path("a.yaml").write_text("datasets: [{name: shop, edges: edges.csv, nodes: nodes.csv}]\nmodels: [gcn, dirgnn]")
    assert "directions kept by dirgnn;" in shown(capsys, "a.yaml")[1]
    assert "directions" not in shown(capsys, "circles")[1]


def test_links_have_no_classes(capsys):
    code, text = shown(capsys, "--edges", "edges.csv")
    assert (code, "task links" in text, "(all) 9 6 1 2" in text) == (0, True, True)
    assert not re.search("homophily|class|label", text)


def test_numbers_have_no_classes(capsys):
    Path("nodes.csv").write_text("id,label\n" + "".join(f"n{n},{n}.5\n" for n in range(10)))
    text = shown(capsys, "--edges", "edges.csv", "--nodes", "nodes.csv")[1]
    assert re.search(r"nodes 10 6 2 2\n mean 5 .*\n deviation 2.872 .*\n least 0.5 ", text)
    assert not re.search("homophily|class", text)


def test_several_labels_are_counted_each(capsys):
    Path("nodes.csv").write_text("id,label\n" + "".join(f"n{n},{('a', 'a;b', 'b')[n % 3]}\n" for n in range(10)))
    text = shown(capsys, "--edges", "edges.csv", "--nodes", "nodes.csv")[1]
    assert "labels 2, of which a node has 1.30 on average" in text
    assert re.search(r"\n a 7 .*\n b 6 .*\n \(all\) 10 6 2 2", text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "There is no spec in specs/"),
        (["--nodes", "nodes.csv"], "--edges with or without --nodes"),
        (["--edges", "edges.csv", "--task", "nodes"], "needs their labels"),
        (["--edges", "edges.csv", "--nodes", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_flags(capsys, arguments, message):
    code, text = shown(capsys, *arguments)
    assert code == 2 and message in text
