from dataclasses import replace

from gearflow.report.evidence import Evidence
from gearflow.report.tables.facts import graphs_table
from gearflow.results.folder import read_results


def test_a_collections_facts_stand_beside_those_of_one_graph(folder_of):
    results = read_results(folder_of("datasets: [cora, digits]\nmodels: [gcn]\nseeds: 1", lambda run: 0.5))
    mixed = replace(results, graphs=results.graphs.assign(graphs=[1128, None], twins=[26, None]))
    table = graphs_table(Evidence(mixed), "graphs", {})
    for fact, shown in {"graphs": ["1,128", "–"], "twins": ["26", "–"]}.items():
        assert [row[table.header.index(fact)].text for row in table.rows] == shown
    assert "twins" not in graphs_table(Evidence(results), "graphs", {}).header
