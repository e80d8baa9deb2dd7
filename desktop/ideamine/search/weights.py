"""What each kind of evidence counts for when notes and chats are ranked.

`python packaging/dev.py bench recall` computes these numbers from three data sets together. It also
measures the ranking on each part of the data with weights that were fitted without that part.
"""

from typing import NamedTuple

# This one is not fitted. It sets the scale of a score, on which bonuses and margins are given.
COSINE = 4.0


class Weights(NamedTuple):
    # For the score. All but the logit multiply a value from 0 to about 1.
    terms: float
    """The share of the query that the best passage has."""
    bm25: float
    """Of the whole note or chat."""
    phrases: float
    date: float
    title: float
    """The share of the query that a note's title has."""
    summary: float
    """The score of a chat's summary."""
    logit: float
    """The reranker's rating of the best passage."""

    # For the confidence, in units of the best passage's cosine.
    sure_background: float
    """The mean cosine. Where all is about one thing, everything is near, and a cosine says less."""
    sure_coverage: float
    sure_phrases: float
    sure_date: float
    sure_logit: float
    threshold: float
    """From here on, a match is not weak."""


FITTED = Weights(
    terms=1.24,
    bm25=0.667,
    phrases=1.75,
    date=1.69,
    title=1.26,
    summary=0.172,
    logit=0.103,
    sure_background=-0.614,
    sure_coverage=0.303,
    sure_phrases=0.528,
    sure_date=0.166,
    sure_logit=0.013,
    threshold=0.441,
)
