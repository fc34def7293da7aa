"""The page in real Chromium, with a WAV file as the microphone. Set SCREENSHOTS to a folder to keep pictures."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from speakerver import Verifier
from tests.serving import serving
from tests.sounds import RATE, clip, samples

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    store = tmp_path_factory.mktemp("page") / "voices.db"
    Verifier(store).enroll("Bob", [clip("bob", number) for number in (1, 2, 3)])
    soundfile.write(store.with_suffix(".wav"), np.concatenate([samples("alice", 4), samples("alice", 3)]), RATE)
    with serving(store) as service:
        yield service


@contextmanager
def browsing(service, *, microphone, width):
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={service.store.with_suffix('.wav')}",
    ]
    flags.append("--use-fake-ui-for-media-stream" + ("" if microphone else "=deny"))
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=flags) as browser:
        page, requests, errors = browser.new_page(viewport={"width": width, "height": 640}), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors
        assert all(url.startswith(service.url) for url in requests)


def keep_picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def record_by_keyboard(page, section):
    page.locator(f"{section} .record").press("Enter")
    expect(page.locator(f"{section} .record")).to_have_text("Stop")
    levels = []
    for _ in range(8):
        page.wait_for_timeout(500)
        levels.append(page.locator(f"{section} meter").evaluate("meter => meter.value"))
    page.keyboard.press("Enter")
    assert max(levels) > -40


def test_enroll_and_verify_from_the_microphone(service):
    with browsing(service, microphone=True, width=960) as page:
        page.goto(f"{service.url}/#token={service.token}")
        expect(page.locator("#name")).to_be_focused()
        assert service.token not in page.url
        page.keyboard.type("Alice")
        record_by_keyboard(page, "#enroll")
        expect(page.locator("#enroll .status")).to_contain_text("More speech would help")
        page.locator("#enroll input[type=file]").set_input_files([clip("alice", 1), clip("alice", 2)])
        expect(page.locator("#enroll .status")).to_contain_text("enough speech")

        record_by_keyboard(page, "#check")
        expect(page.locator("#verdict")).to_have_text("This is Alice.")
        keep_picture(page, "page")
        page.locator("#check input[type=file]").set_input_files(clip("bob", 4))
        expect(page.locator("#verdict")).to_have_text("This is not recognised as Alice.")
        page.locator("#claim").select_option("")
        page.locator("#check input[type=file]").set_input_files(clip("bob", 4))
        expect(page.locator("#verdict")).to_have_text("This is Bob.")


def test_on_a_phone_with_a_denied_microphone_a_dropped_file_works_and_names_stay_text(service):
    name = "<img src=x onerror=alert(1)>"
    with browsing(service, microphone=False, width=360) as page:
        page.goto(service.url)
        for token in ("wrong", service.token):
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.locator("#unlock .status")).to_contain_text("not right")
        page.get_by_label("Your name").fill(name)
        page.locator("#enroll .record").click()
        expect(page.locator("#enroll .status")).to_contain_text("The microphone is blocked")
        keep_picture(page, "denied")

        dropped = page.evaluate_handle(
            "b => { const t = new DataTransfer(); t.items.add(new File([new Uint8Array(b)], 'a.ogg')); return t; }",
            list(clip("carol", 1).read_bytes()),
        )
        page.dispatch_event("#enroll", "drop", {"dataTransfer": dropped})
        expect(page.locator("#speakers")).to_contain_text(name)
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        keep_picture(page, "phone")

        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_label(f"Remove {name}").press("Enter")
        expect(page.locator("#speakers")).not_to_contain_text(name)
