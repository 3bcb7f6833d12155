import pytest

from gearflow.errors import InputError
from gearflow.spec.sections.reference import read_reference

OPTIONS = ["layers", "backbone", "decay"]
CLEAN = "dataset,model,layers,mean,std\ncora,gcn,2,0.815,0.004\ncora,gat,,0.83,\n"
ROWS = [
    {"source": "", "value": "test_accuracy", "mean": mean, "std": std, "where": {"dataset": "cora", **where}}
    for mean, std, where in [(0.815, 0.004, {"model": "gcn", "layers": 2}), (0.83, None, {"model": "gat"})]
]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "paper.csv").write_bytes(text.encode(encoding))
        return read_reference(tmp_path / "paper.csv", OPTIONS)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "Published, 2024\n\n" + CLEAN + ",,,,\n# checked twice\n",
        "Dataset,Model,Layers,Mean,Std,Note,\ncora,gcn,2.0,81.5%,0.4\u00a0%,page 3,\ncora,gat,,83%\n",
    ],
    ids=["clean", "windows", "semicolons", "tabs", "spaces", "title", "spreadsheet"],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == ROWS


def test_options_keep_their_types(read):
    (row,) = read("dataset,model,backbone,decay,mean\ncora,007,gat,null,0.5\n")
    assert row["where"] == {"dataset": "cora", "model": "007", "backbone": "gat", "decay": None}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header"),
        ("dataset,model,mean\n", "no rows"),
        ("dataset,model,layer,mean\ncora,gcn,2,0.8", "Did you mean `layers`?"),
        ("dataset,model,mean,mean\ncora,gcn,0.8,0.7", "two columns"),
        ("title\ndataset,model,mean\ncora,gcn,81.5", "paper.csv:3: test_accuracy lies in"),
        ("dataset,model,mean\ncora,gcn,0,815", "outside the named columns"),
        ("dataset,model,mean,std\ncora,gcn,81.5%,0.5", "write 0.5%"),
        ("dataset,model,mean\ncora,gcn,nan", "plain number"),
        ("dataset,model,mean\ncora,,0.8", "`model` is empty"),
        ("dataset,value,mean\ncora,radius,3", "not a measured value"),
        ("dataset;value;mean\ncora;nodes;2,708", "thousands separator"),
        ("dataset;value;mean\ncora;nodes;2.708", "whole number"),
        ('dataset,model,mean\ncora,"gcn,0.8', "not UTF-8 CSV"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read, text, message):
    with pytest.raises(InputError) as error:
        read(text)
    assert message in str(error.value)


def test_another_encoding_is_refused_with_the_fix(read):
    with pytest.raises(InputError, match="Save it as CSV UTF-8"):
        read(CLEAN, "utf-16")
