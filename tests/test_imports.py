from graphlib import TopologicalSorter

import pytest


def test_no_modules_import_each_other_in_a_ring():
    grimp = pytest.importorskip("grimp", reason="comes with import-linter, in the `lint` extra")
    graph = grimp.build_graph("docbeam", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(graph.modules) > 100
