"""What the names of an edge table's columns say of them."""

import re

from gearflow.data.columns import names
from gearflow.data.columns.column import untyped, word

_ROLES = (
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
    ("orig", "dest"),
    ("payer", "payee"),
    ("payer", "beneficiary"),
    ("debtor", "creditor"),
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
_SIDES = (
    *(("1", "2"), ("a", "b"), ("from", "to"), ("source", "target"), ("src", "dst"), ("debit", "credit")),
    *(pair for pair in _ROLES if len(pair[0]) > 1),
)
"""What tells two ends apart when the rest of their names is alike, as in `user_a` and `user_b`."""
_MEASURES = {
    *("weight", "weights", "edgeweight", "w", "wt", "amount", "value", "count", "n", "num", "total", "cost", "price"),
    *("rating", "score", "distance", "length", "duration", "quantity", "qty", "strength", "frequency", "freq"),
    *("capacity", "size", "time", "times", "timestamp", "ts", "date", "year", "month", "day", "days", "minutes"),
}
"""Columns that say something of an edge, whatever ids their numbers happen to match."""
_THINGS = {
    *("user", "customer", "client", "member", "person", "patient", "student", "author", "actor", "employee"),
    *("account", "reader", "voter", "item", "product", "movie", "film", "book", "song", "track", "artist", "album"),
    *("game", "article", "paper", "page", "post", "video", "ad", "app", "shop", "store", "merchant", "business"),
    *("restaurant", "hotel", "course", "school", "doctor", "hospital", "company", "group", "event", "tag", "topic"),
    *("genre", "category", "keyword", "word", "document", "doc", "drug", "disease", "gene", "protein", "device"),
    *("order", "project", "repo"),
}
"""Kinds of thing, which databases number apart."""
_RELATIONS = (
    *("friend", "follow", "parent", "child", "manager", "boss", "supervisor", "mentor", "partner", "spouse"),
    *("neighbo", "contact", "cit", "ref", "related", "similar", "other", "peer", "link", "next", "prev", "reply"),
)
"""Parts of the name of an end that is of the same kind as the other."""
_KEY = r"(ids?|idx|index|key|no|nr|number|code|name)$"


def stem(name: str) -> str:
    """`user` for `user_id` and `UserNumber`."""
    return re.sub(_KEY, "", word(untyped(name)))


def is_key(name: str) -> bool:
    return stem(name) != word(untyped(name))


def is_thing(name: str) -> bool:
    return stem(name) in _THINGS


def is_measure(name: str) -> bool:
    """As `amount` and `num_calls` are, and `price_list_id` is not."""
    words = {part.lower() for part in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", untyped(name))}
    return not is_key(name) and bool(words & _MEASURES) and not re.fullmatch(r"[nN]_?\d+", name)


def are_paired(source: str, target: str) -> bool:
    """Whether the names belong together, as `payer` and `payee` or `user_a` and `user_b` do."""
    if source.startswith("column "):  # which has no name of its own
        return False
    one, other = stem(source), stem(target)
    if (one, other) == ("debit", "credit") and not is_key(source):  # alone, these are amounts
        return False
    return (one, other) in _ROLES or any(
        (one.startswith(a) and other == b + one.removeprefix(a))
        or (one.endswith(a) and other == one.removesuffix(a) + b)
        for a, b in _SIDES
    )


def _is_relation(name: str) -> bool:
    return any(part in stem(name) for part in _RELATIONS)


def may_name_nodes(name: str) -> bool:
    return is_key(name) or is_thing(name) or _is_relation(name) or word(name) in names.ID


def are_related(one: str, other: str) -> bool:
    """Whether the second is named after the first, as `friend_id` and `other_user` are after `user_id`."""
    return may_name_nodes(one) and (_is_relation(other) or (len(stem(one)) > 2 and stem(one) in stem(other)))


def are_one_kind(source: str, target: str) -> bool:
    """Whether the names tell only the two sides of an edge, or a relation between equals."""
    one, other = (re.sub(r"\d+$", "", stem(name)) for name in (source, target))
    if one in _THINGS and other in _THINGS:
        return one == other
    sides = {stem(side) for pair in (*names.ENDS, *_ROLES, *_SIDES) for side in pair}
    if one in other or other in one or {one, other} & sides:
        return True
    return are_paired(source, target) or are_paired(target, source) or _is_relation(source) or _is_relation(target)
