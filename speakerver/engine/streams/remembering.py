"""A front end that embeds no stretch of a growing capture twice."""

from dataclasses import dataclass, field, fields, replace

from speakerver.audio.speech import Speech
from speakerver.encoders.front_end import FrontEnd
from speakerver.encoders.segments import Segment
from speakerver.packs.pack import Pack
from speakerver.util.arrays import Ints


@dataclass(frozen=True)
class _Remembering(FrontEnd):
    known: dict[tuple[int, int, int], Segment] = field(default_factory=dict)

    def segment(self, speech: Speech, frames: Ints) -> Segment:
        key = int(frames[0]), int(frames[-1]), len(frames)
        if key not in self.known:
            self.known[key] = super().segment(speech, frames)
        return self.known[key]


def remembering(pack: Pack) -> Pack:
    """Return a view of the pack for one capture alone."""
    return replace(pack, front_end=_Remembering(**{f.name: getattr(pack.front_end, f.name) for f in fields(FrontEnd)}))
