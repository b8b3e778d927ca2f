"""Merge trees as Newick, and the hits as GraphML for Cytoscape."""

from typing import TextIO
from xml.sax.saxutils import escape

import numpy as np

from sclassify_gui.data.annotation import Status
from sclassify_gui.data.arrays import texts
from sclassify_gui.data.hits import Pairs, threshold_for
from sclassify_gui.data.result import Result
from sclassify_gui.io.names import one_line, printable
from sclassify_gui.report.explain.tree import NONE, Node

EDGES_AT_ONCE = 100_000


def tree_label(name: str) -> str:
    """Return the name as it stands in a tree. Some readers take a backslash to escape the closing quote."""
    return one_line(name).replace("\\", "/")


def _quoted(name: str) -> str:
    return "'" + tree_label(name).replace("'", "''") + "'" if name else ""


def newick(root: Node, family: str, names: np.ndarray, edits: np.ndarray) -> str:
    """Return a merge tree in Newick format, with the family's name at its root.

    Branch lengths are differences in score. `names` and `edits` hold each segment's name and kind of edit.
    """
    if not root.children:
        root = Node(score=root.score, children=[root])
    parts: list[str] = []
    # A tree may be too deep for recursion. The stack holds finished text, and nodes with their parent's score.
    stack: list[str | tuple[Node, float]] = [(root, np.nan)]
    while stack:
        if isinstance(item := stack.pop(), str):
            parts.append(item)
            continue
        node, parent_score = item
        is_query = node.segment != NONE
        comment = f"[edited={edits[node.segment]}]" if is_query and edits[node.segment] else ""
        name = _quoted(names[node.segment] if is_query else node.name)
        is_root = np.isnan(parent_score)
        stack.append(f"{_quoted(family)};" if is_root else f"{name}:{node.score - parent_score:.4f}{comment}")
        for index, child in enumerate(reversed(node.children)):
            stack += ["," if index else ")", (child, node.score)]
        if node.children:
            stack.append("(")
    return "".join(parts)


def _edges(result: Result, queries: np.ndarray) -> Pairs:
    """Return these queries' hits below the network's cutoff, to library members and to each other.

    Both ends are numbered as the targets of hits are, and a pair of queries is listed once.
    """
    first = result.first_query
    pairs = result.hits.take(queries).pairs()
    pairs = pairs._replace(rows=first + queries[pairs.rows])
    to_member = pairs.targets < first
    to_earlier_query = np.isin(pairs.targets, queries + first) & (pairs.targets < pairs.rows)
    below_cutoff = pairs.significances > threshold_for(result.network_cutoff)
    pairs = pairs.where((to_member | to_earlier_query) & below_cutoff)
    return pairs._replace(counts=pairs.pair_counts)


def _edge_element(source: int, target: int, significance: float, bits: float, count: int) -> str:
    """Return one edge as GraphML. A bundle has its number of pairs in place of a bit score."""
    detail = f'<data key="bits">{bits:.1f}</data>' if count == 1 else f'<data key="pairs">{count}</data>'
    return f'<edge source="n{source}" target="n{target}"><data key="score">{significance:.3f}</data>{detail}</edge>\n'


def write_graphml(result: Result, queries: np.ndarray, file: TextIO) -> None:
    """Write these queries, the library members that they hit, and their hits as a graph. A bundle is one edge."""
    annotation = result.annotation
    first = result.first_query
    edges = _edges(result, queries)
    nodes = np.union1d(queries + first, edges.targets)
    member_count = result.library.member_count
    statuses = texts(status.name for status in Status)[annotation.status]
    columns = {
        "name": np.concatenate([result.library.proteins.names, result.queries.names]),
        "family": annotation.names_of(result.family_of_everyone),
        "status": np.concatenate([np.full(member_count, "library", object), statuses]),
        "edited": np.concatenate([np.full(member_count, "", object), annotation.edited]),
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
    for start in range(0, len(edges.rows), EDGES_AT_ONCE):
        block = (column[start : start + EDGES_AT_ONCE].tolist() for column in edges)
        file.writelines(_edge_element(*edge) for edge in zip(*block, strict=True))
    file.write("</graph>\n</graphml>\n")
