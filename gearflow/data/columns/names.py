"""What people call their columns, as `column.word` spells it. Earlier names win."""

ID = ("id", "nodeid", "node", "vertexid", "vertex")
LABEL = ("label", "labels", "nodelabel", "nodelabels", "class", "classlabel", "target", "y", "gt", "groundtruth")
WEIGHT = ("weight", "weights", "edgeweight")
ENDS = (
    ("source", "target"),
    ("sourceid", "targetid"),
    ("source", "destination"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("from", "to"),
    ("fromid", "toid"),
    ("fromnodeid", "tonodeid"),
    ("node1", "node2"),
    ("id1", "id2"),
)
ROW_NUMBER = ("column1", "unnamed0", "index")
"""What the row numbers of a saved data frame are called."""

IN_HEADERS = frozenset((*ID, *LABEL, *WEIGHT, *(end for pair in ENDS for end in pair))) - {"y", "gt"}
