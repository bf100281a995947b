"""GraphML: nodes, and edges with their measurements. It has no lists, so curves become text."""

import io

from midrib.skeleton import Skeleton


def encode(skeleton: Skeleton) -> bytes:
    import networkx

    graph = skeleton.graph()
    graph.graph["source"] = skeleton.source or ""
    for *_, data in graph.edges(data=True):
        data["points"] = " ".join(f"{x},{y}" for y, x in data["points"].tolist())
        data["line"] = " ".join(f"{x:.2f},{y:.2f}" for y, x in data["line"].tolist())
        data["radii"] = " ".join(f"{radius:.2f}" for radius in data["radii"].tolist())
        for name in [name for name, value in data.items() if value is None]:
            del data[name]
    buffer = io.BytesIO()
    networkx.write_graphml_xml(graph, buffer)
    return buffer.getvalue()
