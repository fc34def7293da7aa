"""Making packs and calibrations from recordings. Enrolling and verifying need none of it."""
