"""What the catalog holds for a project's file."""

from docbeam.backends.catalog import documents, graphs


def graph_of(project, name):
    with project.open() as workspace:
        return graphs.current(workspace.catalog, workspace.serving().id, project.id_of(name))


def document_of(project, name):
    with project.open() as workspace:
        return documents.parsed(workspace.catalog, workspace.serving().id, project.id_of(name))


def facts(graph):
    return [(each.subject, each.predicate, each.object) for each in graph.triples]
