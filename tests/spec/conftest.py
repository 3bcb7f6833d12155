import textwrap

import pytest

from gearflow.spec.load import load_spec
from gearflow.spec.problems import SpecError


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file into an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write(text, name="spec.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return path

    return write


@pytest.fixture
def load(write):
    return lambda text, **arguments: load_spec(write(text), **arguments)


@pytest.fixture
def faults(load):
    """The lines of the error that a spec must raise."""

    def faults(text, **arguments):
        with pytest.raises(SpecError) as raised:
            load(text, **arguments)
        return raised.value.problems

    return faults
