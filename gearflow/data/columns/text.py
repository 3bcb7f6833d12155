"""Free text, as counts of its words."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

_SAMPLE = 5_000
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}])"
_FEWEST_DIFFERENT = 20


def word_counts(text: pa.Array, vocabulary: list[str] | None = None) -> tuple[csr_array, list[str]]:
    """Counts (cells, words), and the words. Without a `vocabulary`, those that two cells or more have, in order."""
    lists = pc.split_pattern_regex(_spaced(text), r"[^\pL\pN\pM]+")
    words = lists.flatten()
    worded = pc.match_substring_regex(words, r"\pL")
    words, owner = words.filter(worded), np.asarray(pc.list_parent_indices(lists).filter(worded))
    known = words.unique().sort() if vocabulary is None else pa.array(vocabulary, words.type)
    places = np.asarray(pc.index_in(words, known).fill_null(-1))
    found = places >= 0
    counts = csr_array((np.ones(found.sum(), np.float32), (owner[found], places[found])), (len(text), len(known)))
    if vocabulary is not None:
        return counts, vocabulary
    shared = np.flatnonzero(np.bincount(counts.indices, minlength=len(known)) > 1)
    return counts[:, shared], known.take(shared).to_pylist()


def is_free_text(text: pa.Array, nearly_all_different: bool) -> bool:
    """Sentences and titles share some of their words. Names are shorter, and a few long phrases are categories."""
    different = text.drop_null().unique()
    if len(different) <= _FEWEST_DIFFERENT:
        return False
    sample = different[:: len(different) // _SAMPLE + 1]
    length = pc.mean(pc.count_substring_regex(_spaced(sample), r"\S*\pL\S*")).as_py()
    if length < (2.8 if nearly_all_different else 5):
        return False
    holders = np.bincount(word_counts(sample)[0].indices)
    return bool(holders[holders < 0.9 * len(sample)].sum() >= 2 * len(sample))


def _spaced(text: pa.Array) -> pa.Array:
    """In lower case. Where a script has no spaces, each character is a word."""
    return pc.replace_substring_regex(pc.utf8_lower(text.fill_null("")), _UNSPACED, r" \1 ")
