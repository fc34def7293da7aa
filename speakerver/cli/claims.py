"""The commands that decide on a voice."""

import io
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, cast

from typer import Option

from speakerver.audio.pcm import Encoding
from speakerver.cli import options as o
from speakerver.cli.inputs import recording, using
from speakerver.cli.output import EXIT_STATUS, enrollment_lines, show, verdict
from speakerver.cli.plain import verify_claim
from speakerver.errors import InputError
from speakerver.scoring.calibration import DEFAULT_FAR

if TYPE_CHECKING:
    from speakerver.engine.streams.enrolling import EnrollmentStream

_CHUNK_BYTES = 4096


def verify(
    name: o.Name,
    audio: o.Audio,
    far: o.Far = DEFAULT_FAR,
    exclude: o.Exclude = None,
    challenge: o.Challenge = None,
    without_challenge: o.WithoutChallenge = False,
    learn: o.Learn = False,
    channel: o.Channel = None,
    rate: o.Rate = None,
    encoding: o.Encoding = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> int:
    """Check that a recording is of NAME.

    Exit status: 0 accept, 1 reject, 2 error, 3 undecided.

    Example: speakerver verify alice claim.wav --far 0.001
    """
    return verify_claim(
        name,
        audio,
        store,
        as_json,
        far=far,
        exclude=exclude or (),
        challenge=challenge,
        without_challenge=without_challenge,
        learn=learn,
        channel=channel,
        rate=rate,
        encoding=encoding,
    )


def identify(
    audio: o.Audio,
    far: o.Far = DEFAULT_FAR,
    exclude: o.Exclude = None,
    channel: o.Channel = None,
    rate: o.Rate = None,
    encoding: o.Encoding = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> int:
    """Find who speaks in a recording, if anyone.

    --far is the chance that a stranger is taken for anyone. Exit status: 0 match, 1 no match, 2 error, 3 undecided.

    Example: speakerver identify caller.wav
    """
    with using(store) as verifier:
        result = verifier.identify(
            recording(audio), far=far, exclude=exclude or (), channel=channel, rate=rate, encoding=encoding
        )
    runners_up = [f"  runner-up: {candidate.speaker} (score {candidate.score:.2f})" for candidate in result.runners_up]
    show(asdict(result), [verdict(result), *runners_up], as_json=as_json)
    return EXIT_STATUS[result.decision]


def challenge(name: o.Name, store: o.Store = None, as_json: o.AsJson = False) -> None:
    """Give six fresh digits for NAME to read.

    The answer goes to verify --challenge, within two minutes and once.

    Example: speakerver challenge alice
    """
    with using(store) as verifier:
        given = verifier.challenge(name)
    lines = [
        f"Read aloud: {' '.join(given.digits)}",
        f"Then verify with --challenge {given.id}, by {given.expires_at}.",
    ]
    show(asdict(given), lines, as_json=as_json)


def listen(
    name: o.Name,
    rate: Annotated[int, Option(help="The sample rate.")],
    encoding: Annotated[Encoding, Option(help="The samples, of one channel.")],
    far: o.Far = DEFAULT_FAR,
    exclude: o.Exclude = None,
    challenge: o.Challenge = None,
    without_challenge: o.WithoutChallenge = False,
    learn: o.Learn = False,
    keep_listening: Annotated[
        bool, Option("--keep-listening", help="After an accept, watch for a change of speaker.")
    ] = False,
    enroll: Annotated[bool, Option("--enroll", help="Enroll NAME instead, once there is enough speech.")] = False,
    add: o.Add = False,
    replace: o.Replace = False,
    same_person: o.SamePerson = False,
    consent: o.Consent = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> int:
    """Verify live audio from standard input, and stop as soon as it is sure.

    Exit status: 0 accept, 1 reject, 2 error, 3 undecided.

    Example: speakerver listen alice --rate 8000 --encoding mulaw < call.ul
    """
    if not enroll and (add or replace or same_person or consent):
        raise InputError("--add, --replace, --same-person and --consent go with --enroll")
    with using(store, may_be_new=enroll) as verifier:
        if enroll:
            enrolling = verifier.enroll_stream(
                name,
                rate,
                encoding,
                add=add,
                replace=replace,
                same_person=same_person,
                exclude=exclude or (),
                consent=consent,
            )
            return _enroll_live(enrolling, as_json)
        stream = verifier.stream(
            name,
            rate,
            encoding,
            far,
            exclude=exclude or (),
            challenge=challenge,
            without_challenge=without_challenge,
            learn=learn,
        )
        has_passed = False
        for chunk in _chunks():
            result = stream.feed(chunk)
            if stream.is_over or (result.accepted and not keep_listening):
                break
            if result.accepted and not has_passed and not as_json:
                show({}, [verdict(result)], as_json=False)
            has_passed = result.accepted
        result = stream.finish()
    show(asdict(result), [] if has_passed and result.accepted else [verdict(result)], as_json=as_json)
    return EXIT_STATUS[result.decision]


def _enroll_live(stream: EnrollmentStream, as_json: bool) -> int:
    for chunk in _chunks():
        before, progress = stream.result, stream.feed(chunk)
        if stream.is_over:
            break
        if progress != before:
            print(f"{progress.speech_seconds:.0f} of {progress.wanted_seconds:.0f} s of speech", file=sys.stderr)
    done = stream.finish().enrollment
    assert done
    show(asdict(done), enrollment_lines(done), as_json=as_json)
    return 0


def _chunks() -> Iterator[bytes]:
    """Yield what has arrived, without waiting for more. Ctrl-C ends the audio, as it does a recorder's."""
    source = cast(io.BufferedReader, recording("-"))
    with suppress(KeyboardInterrupt):
        while chunk := source.read1(_CHUNK_BYTES):
            yield chunk
