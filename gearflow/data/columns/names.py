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
ROLES = (
    ("startid", "endid"),
    ("start", "end"),
    ("u", "v"),
    ("i", "j"),
    ("row", "col"),
    ("head", "tail"),
    ("subject", "object"),
    ("origin", "destination"),
    ("origin", "dest"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("payer", "payee"),
    ("buyer", "seller"),
    ("lender", "borrower"),
    ("caller", "callee"),
    ("citing", "cited"),
    ("follower", "followee"),
    ("follower", "followed"),
    ("parent", "child"),
    ("ego", "alter"),
)
"""Pairs that are an edge's ends if they hold ids."""
SIDES = (("1", "2"), ("a", "b"), ("from", "to"), ("source", "target"), ("src", "dst"), ("start", "end"))
"""What tells two ends apart when the rest of their names is alike, as in `user_a` and `user_b`."""
MEASURES = frozenset(
    [
        "weight",
        "weights",
        "edgeweight",
        "amount",
        "value",
        "count",
        "cost",
        "price",
        "rating",
        "score",
        "distance",
        "length",
        "duration",
        "quantity",
        "qty",
        "strength",
        "frequency",
        "capacity",
        "time",
        "timestamp",
        "date",
        "year",
        "month",
        "day",
    ]
)
"""Columns that say something of an edge, whatever ids their numbers happen to match."""
THINGS = frozenset(
    [
        "user",
        "customer",
        "client",
        "member",
        "person",
        "patient",
        "student",
        "author",
        "actor",
        "employee",
        "account",
        "reader",
        "voter",
        "item",
        "product",
        "movie",
        "film",
        "book",
        "song",
        "track",
        "artist",
        "album",
        "game",
        "article",
        "paper",
        "page",
        "post",
        "video",
        "ad",
        "app",
        "shop",
        "store",
        "merchant",
        "business",
        "restaurant",
        "hotel",
        "course",
        "school",
        "doctor",
        "hospital",
        "company",
        "group",
        "event",
        "tag",
        "topic",
        "genre",
        "category",
        "keyword",
        "word",
        "document",
        "doc",
        "drug",
        "disease",
        "gene",
        "protein",
        "device",
        "order",
        "project",
        "repo",
    ]
)
"""Kinds of thing, which databases number apart."""
RELATIONS = (
    *("friend", "follow", "parent", "child", "manager", "boss", "supervisor", "mentor", "partner", "spouse"),
    *("neighbo", "contact", "cit", "refer", "related", "similar", "other", "peer", "link", "next", "prev", "reply"),
)
"""Parts of the name of an end that is of the same kind as the other."""
ROW_NUMBER = ("column1", "unnamed0", "index")
"""What the row numbers of a saved data frame are called."""

IN_HEADERS = frozenset((*ID, *LABEL, *WEIGHT, *(end for pair in ENDS for end in pair))) - {"y", "gt"}
