"""Trying one utterance against everyone who is enrolled, or against the watchlist."""

from collections.abc import Callable
from typing import NamedTuple

from speakerver.engine.context import Context
from speakerver.engine.loaded import Enrolled
from speakerver.packs.pack import Pack
from speakerver.scoring.utterance import Utterance
from speakerver.store.interface import Transaction

type UtteranceBy = Callable[[Pack], Utterance | None]

_SHORTLIST, _WATCHLIST_SHORTLIST = 8, 3


class Match(NamedTuple):
    speaker: Enrolled
    score: float
    threshold: float
    far: float
    """For this one comparison."""

    @property
    def passes(self) -> bool:
        return self.score >= self.threshold


def ranked(
    context: Context, store: Transaction, utterance_by: UtteranceBy, far: float, *, watchlist: bool = False
) -> list[Match]:
    """Return the nearest few, by how well they clear their thresholds. A stranger passes as any at the rate `far`."""
    galleries = context.galleries.of(store, watchlist=watchlist)
    each = far / max(1, sum(len(gallery) for _, gallery in galleries))
    matches = []
    for pack, gallery in galleries:
        if (utterance := utterance_by(pack)) is None:
            continue
        tests, count = pack.scorer.tests(utterance), _WATCHLIST_SHORTLIST if watchlist else _SHORTLIST
        for name in gallery.nearest(utterance.embedding, pack.calibration.crowding_weight, count):
            # The gallery may be a moment ahead of this transaction.
            if not store.speakers.id_of(name):
                continue
            speaker = context.speakers.get(store, name)
            if speaker.pack.id == pack.id and speaker.record.watchlist == watchlist and not speaker.is_expired:
                judgement = speaker.judge(tests, each)
                matches.append(Match(speaker, float(judgement.scores[0]), float(judgement.thresholds[0]), each))
    return sorted(matches, key=lambda match: (round(match.threshold - match.score, 5), match.speaker.name))


def on_watchlist(context: Context, store: Transaction, utterance_by: UtteranceBy) -> str | None:
    matches = ranked(context, store, utterance_by, store.state.watchlist_far, watchlist=True)
    return matches[0].speaker.name if matches and matches[0].passes else None
