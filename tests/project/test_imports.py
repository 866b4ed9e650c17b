"""No file takes part in an import cycle, counting imports inside functions and those for typing."""

import grimp
import networkx


def test_no_files_import_each_other():
    graph = grimp.build_graph("linernotes", "linernotes_plugins", cache_dir=None)
    imports = networkx.DiGraph(
        [(a, b) for a in graph.modules for b in graph.find_modules_directly_imported_by(a)]
    )
    assert len(imports) > 200
    assert [sorted(each) for each in networkx.strongly_connected_components(imports) if len(each) > 1] == []
