"""The names that users choose among. Free of numpy, so that --help is quick."""

from typing import Literal, get_args

Method = Literal["set", "single", "sequential"]
METHODS: tuple[Method, ...] = get_args(Method)
Rule = Literal["calibrated", "average", "consensus"]
RULES: tuple[Rule, ...] = ("calibrated", "average")  # for sequences; the consensus is for a hierarchy of structures
SearchChoice = Literal["auto", "exact", "fast"]
SEARCHES: tuple[SearchChoice, ...] = get_args(SearchChoice)
Decider = Literal["blend", "tree"]
DECIDERS: tuple[Decider, ...] = get_args(Decider)

METHOD_HELP = {
    "set": "Merges the best-linked groups again and again, so queries help each other and new families form.",
    "single": "Classifies each query on its own against the library, and builds no new families.",
    "sequential": "Classifies queries one after another; each stays in its family for those that follow.",
}

RULE_HELP = {
    "calibrated": "Accepts what is likely to be right, as learnt from the library. It also finds domains.",
    "average": "The published rule: the best mean -log10 E over the pairs below the cutoff.",
}

SEARCH_HELP = {
    "auto": "Exact for a small library or batch, and fast for a large one.",
    "exact": "Aligns every pair.",
    "fast": "Aligns the pairs that pass a prefilter, and their families. The e-values are the same.",
}

DECIDER_HELP = {
    "blend": "Weighs all that the components measure, as learnt from the library.",
    "tree": "The published consensus: a decision tree over the components' confidences, and a weighted vote.",
}

Export = Literal["tables", "workbook", "report", "fasta", "alignments", "profiles", "trees", "network", "library"]
EXPORTS: dict[Export, str] = {
    "tables": "Tables, and the run's parameters (TSV, JSON)",
    "workbook": "The same tables in one workbook (xlsx)",
    "report": "A report with the figures and a methods paragraph (HTML)",
    "fasta": "The queries, a file per family (FASTA)",
    "alignments": "Multiple alignments of the new families (Stockholm)",
    "profiles": "Profile HMMs of the new families (HMMER 3)",
    "trees": "Merge trees of the new families (Newick)",
    "network": "The network of hits, for Cytoscape (GraphML)",
    "library": "The library with every assigned query added (FASTA, TSV)",
}

FULL_SAMPLE = 15_000  # the most members that an evaluation tests, unless the user asks for more
