"""Merge trees as Newick, and the hits as GraphML for Cytoscape."""

from typing import TextIO
from xml.sax.saxutils import escape

import numpy as np

from sclassify_gui.data.annotation import Status
from sclassify_gui.data.arrays import texts
from sclassify_gui.data.hits import threshold_for
from sclassify_gui.data.result import Result
from sclassify_gui.io.names import one_line, printable
from sclassify_gui.report.explain.tree import Node


def tree_label(name: str) -> str:
    """Return the name as it stands in a tree. Some readers take a backslash to escape the closing quote."""
    return one_line(name).replace("\\", "/")


def _quoted(name: str) -> str:
    return "'" + tree_label(name).replace("'", "''") + "'" if name else ""


def newick(root: Node, family: str, names: np.ndarray, marks: np.ndarray) -> str:
    """Branch lengths are differences in score. `names` and `marks` hold each query's name and edit."""
    parts: list[str] = []
    stack: list[str | tuple[Node, float]] = [
        (root if root.children else Node(score=root.score, children=[root]), np.nan)
    ]
    while stack:
        if isinstance(item := stack.pop(), str):
            parts.append(item)
            continue
        node, above = item
        mark = f"[edited={marks[node.query]}]" if node.query >= 0 and marks[node.query] else ""
        name = _quoted(names[node.query] if node.query >= 0 else node.name)
        stack.append(f"{_quoted(family)};" if np.isnan(above) else f"{name}:{node.score - above:.4f}{mark}")
        for index, child in enumerate(reversed(node.children)):
            stack += ["," if index else ")", (child, node.score)]
        stack += ["("] if node.children else []
    return "".join(parts)


def write_graphml(result: Result, queries: np.ndarray, file: TextIO) -> None:
    """These queries, the library members that they hit, and every pair among them that counts. A bundle is one edge."""
    annotation = result.annotation
    first = result.first_query
    pairs = result.hits.take(queries).pairs()
    pairs = pairs._replace(rows=first + queries[pairs.rows])
    wanted = (pairs.targets < first) | (np.isin(pairs.targets, queries + first) & (pairs.targets < pairs.rows))
    pairs = pairs.where(wanted & (pairs.significances > threshold_for(result.network_cutoff)))
    pairs = pairs._replace(counts=pairs.pair_counts)
    nodes = np.union1d(queries + first, pairs.targets)
    of_library = np.full(first, "", object)
    columns = {
        "name": np.concatenate([result.library.proteins.names, result.queries.names]),
        "family": np.append(annotation.families, "")[result.family_of_everyone],
        "status": np.concatenate([of_library + "library", texts(status.name for status in Status)[annotation.status]]),
        "edited": np.concatenate([of_library, annotation.edited]),
    }
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    file.writelines(f'<key id="{name}" for="node" attr.name="{name}" attr.type="string"/>\n' for name in columns)
    file.writelines(
        f'<key id="{name}" for="edge" attr.name="{name}" attr.type="double"/>\n' for name in ("score", "bits", "pairs")
    )
    file.write('<key id="confidence" for="node" attr.name="confidence" attr.type="double"/>\n')
    file.write('<graph edgedefault="undirected">\n')
    for node in nodes.tolist():
        data = "".join(
            f'<data key="{name}">{escape(printable(values[node]))}</data>' for name, values in columns.items()
        )
        if node >= first and not np.isnan(confidence := annotation.confidences[node - first]):
            data += f'<data key="confidence">{confidence:.6f}</data>'
        file.write(f'<node id="n{node}">{data}</node>\n')
    for start in range(0, len(pairs.rows), 100_000):
        file.writelines(
            f'<edge source="n{one}" target="n{other}">'
            f'<data key="score">{significance:.3f}</data>'
            + (f'<data key="bits">{bits:.1f}</data>' if count == 1 else f'<data key="pairs">{count}</data>')
            + "</edge>\n"
            for one, other, significance, bits, count in zip(
                *(column[start : start + 100_000].tolist() for column in pairs), strict=True
            )
        )
    file.write("</graph>\n</graphml>\n")
