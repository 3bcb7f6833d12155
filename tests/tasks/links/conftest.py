import pytest

from tests.fixtures.links import csv_text, read_links, ring_edges


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    return read_links(tmp_path_factory.mktemp("ring"), csv_text("source,target", ring_edges()))
