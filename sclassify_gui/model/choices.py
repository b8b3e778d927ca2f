"""The names that users choose among. Free of numpy, so that --help is quick."""

from typing import Literal, get_args

Method = Literal["set", "single", "sequential"]
METHODS: tuple[Method, ...] = get_args(Method)
Rule = Literal["average"]
RULES: tuple[Rule, ...] = get_args(Rule)

METHOD_HELP = {
    "set": "Merges the best-linked groups again and again, so queries help each other and new families form.",
    "single": "Classifies each query on its own against the library, and builds no new families.",
    "sequential": "Classifies queries one after another; each stays in its family for those that follow.",
}
