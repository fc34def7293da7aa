"""The command line's own words for what to do about a code."""

_REMEDIES = {
    "speaker_exists": "see --add and --replace",
    "no_match": "see --replace and --same-person",
    "different_people": "see --same-person",
    "several_voices": "see --channel and --exclude",
    "unknown_format": "see --rate and --encoding",
    "headerless_audio": "see --rate and --encoding",
    "challenge_needed": "see speakerver challenge and --challenge",
    "no_digits": "see enroll --digits",
    "bad_digits": "see --digits",
    "opted_out": "see speakerver opt-out --lift",
    "other_pack": "see speakerver upgrade --background, or give a new --store",
    "other_calibration": "see speakerver calibrate --background PACK --apply",
    "wrong_family": "see --family",
    "no_labels": "see --trials and --scores",
    "no_protocol": "see --trials, --enroll and --audio-root",
    "missing_audio": "see --audio-root and --enroll",
    "cannot_listen": "see --port and --host",
}


def with_remedy(message: str, code: str) -> str:
    return f"{message} ({_REMEDIES[code]})" if code in _REMEDIES else message
