"""The published rules, written as plainly as they can be. Groups are numbered as in classify/links.py."""

from collections import defaultdict
from fractions import Fraction


def mean(values):
    return sum(map(Fraction, values)) / len(values)


def in_turn(queries, links, stays):
    """`links` holds (query, group, significance), between queries both ways. Returns steps and final groups."""
    home, steps = {}, []
    for query in range(queries):
        found = defaultdict(list)
        for one, group, significance in links:
            if one == query and (group >= queries or (stays and group < query)):
                found[home.get(group, group)].append(significance)
        home[query] = max(sorted(found), key=lambda group: mean(found[group]), default=query)
        if found:
            steps.append((query, home[query], float(mean(found[home[query]])), len(found[home[query]])))
    return steps, [home[query] for query in range(queries)]


def best_first(queries, links):
    """A group goes by its highest number, and ties go to the lowest pair of those."""
    home, steps = {group: group for link in links for group in link[:2]}, []
    while True:
        between = defaultdict(list)
        for one, other, significance in links:
            low, high = sorted((home[one], home[other]))
            if one < other and low != high and low < queries:
                between[low, high].append(significance)
        if not between:
            return steps, [home.get(query, query) for query in range(queries)]
        low, high = max(sorted(between), key=lambda pair: mean(between[pair]))
        steps.append((low, high, float(mean(between[low, high])), len(between[low, high])))
        home = {group: high if at == low else at for group, at in home.items()}


def cluster_labels(method, queries, links):
    return (best_first(queries, links) if method == "set" else in_turn(queries, links, method == "sequential"))[1]
