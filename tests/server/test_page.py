"""The page in real Chromium, with a WAV file as the microphone. Set SCREENSHOTS to a folder to keep pictures."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from speakerver import Verifier
from speakerver.engine.prompts.takes import ORDERS
from tests.sounds import RATE, as_wav, call, clip, clips, digit_take, samples, stereo

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
expect.set_options(timeout=30_000)

VERIFY = re.compile("/verify")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    microphone = tmp_path_factory.mktemp("microphone") / "alice.wav"
    soundfile.write(microphone, np.concatenate([samples("alice", 4), samples("alice", 3)]), RATE)
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=flags) as browser:
        yield browser


@pytest.fixture
def enrolled(service):
    """The server's store, with alice alone in it."""
    with Verifier(service.store) as verifier:
        for speaker in verifier.list():
            verifier.remove(speaker.name)
        verifier.enroll("alice", clips("alice"))
        yield verifier


@pytest.fixture
def page(browser, service, enrolled):
    with browser.new_context(viewport={"width": 960, "height": 640}, permissions=["microphone"]) as context:
        page, requests, errors = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{service.url}/#token={service.token}")
        expect(page.locator("#name")).to_be_focused()
        yield page
        assert not errors
        assert all(url.startswith(service.url) for url in requests)
        assert not re.search(r"--[a-z]|=true|Bearer", page.inner_text("body"))


def keep_picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def choose(page, card, *recordings):
    contents = [
        recording.read_bytes() if isinstance(recording, Path) else as_wav(recording) for recording in recordings
    ]
    files = [{"name": "take", "mimeType": "audio/wav", "buffer": content} for content in contents]
    page.locator(f"{card} input[type=file]").set_input_files(files)


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def claim(page, name, voice):
    page.locator("#claim").select_option(name)
    choose(page, "#check", clip(voice, 4))


def hold_requests(page):
    held = []
    page.route(VERIFY, lambda route: held.append(route))
    return held


def test_enroll_and_verify_from_the_microphone(page, service):
    def record_by_keyboard(card):
        page.locator(f"{card} .record").press("Enter")
        expect(page.locator(f"{card} .record")).to_have_text("Stop")
        levels = []
        for _ in range(8):
            page.wait_for_timeout(500)
            levels.append(page.locator(card).get_by_label("Microphone level").evaluate("meter => meter.value"))
        page.keyboard.press("Enter")
        assert max(levels) > -40

    assert service.token not in page.url
    page.keyboard.type("Ann")
    record_by_keyboard("#enroll")
    expect(page.locator("#enroll .status")).to_contain_text("More speech would help")
    page.locator("#claim").select_option("alice")
    record_by_keyboard("#check")
    expect(page.locator("#verdict")).to_have_text("This is alice.")
    assert not Axe().run(page).response["violations"]


def test_a_taken_name_asks_first_and_each_remedy_has_a_control(page, enrolled):
    page.locator("#name").fill("alice")
    choose(page, "#enroll", clip("bob", 1))
    expect(page.locator("#enroll .question button")).to_have_count(3)
    assert enrolled.list()[0].recordings == 3
    press(page, "Add to the voiceprint")
    press(page, "It is the same person")
    expect(page.locator("#enroll .status")).to_contain_text("That is enough speech for alice")
    assert enrolled.list()[0].recordings == 4

    choose(page, "#enroll", clip("carol", 1))
    press(page, "Replace the voiceprint")
    expect(page.locator("#enroll .status")).to_contain_text("Enrolled alice.")
    choose(page, "#enroll", stereo(samples("alice", 1), samples("bob", 2)))
    press(page, "Use another name")
    page.locator("#name").fill("bob")
    press(page, "Go on")
    press(page, "Use channel 2")
    expect(page.locator("#speakers")).to_contain_text("bob")
    assert [enrolled.identify(clip(voice, 2)).speaker for voice in ("carol", "bob")] == ["alice", "bob"]


@pytest.mark.parametrize("way", ["pasted link", "opened link"])
def test_a_stale_token_is_asked_for_again_and_the_take_goes_on(page, service, way):
    link = f"{service.url}/#token={service.token}"
    page.locator("#claim").select_option("alice")
    page.evaluate("sessionStorage.setItem('token', 'from before a restart')")
    choose(page, "#check", clip("alice", 4))
    expect(page.locator("#unlock .status")).to_contain_text("after a restart")
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#unlock .status")).to_contain_text("not right")
    if way == "pasted link":
        page.get_by_label("Token").fill(link)
        page.keyboard.press("Enter")
    else:
        page.goto(link)
    expect(page.locator("#verdict")).to_have_text("This is alice.")
    expect(page.locator("#unlock")).to_be_hidden()


def test_results_go_when_the_name_changes_or_another_tab_removes_the_person(page, service):
    page.locator("#name").fill("bob")
    choose(page, "#enroll", *clips("bob"))
    expect(page.locator("#enroll .status")).to_contain_text("enough speech")
    claim(page, "bob", "bob")
    expect(page.locator("#verdict")).to_have_text("This is bob.")
    keep_picture(page, "page")
    page.locator("#name").fill("bobby")
    expect(page.locator("#enroll .status")).to_be_empty()
    page.locator("#claim").select_option("alice")
    expect(page.locator("#verdict")).to_be_empty()

    claim(page, "alice", "alice")
    expect(page.locator("#verdict")).to_have_text("This is alice.")
    other = page.context.new_page()
    other.goto(f"{service.url}/#token={service.token}")
    other.once("dialog", lambda dialog: dialog.accept())
    other.get_by_label("Remove alice").click()
    expect(page.locator("#speakers")).not_to_contain_text("alice")
    expect(page.locator("#verdict")).to_be_empty()


def test_a_file_chosen_during_another_gets_its_own_verdict(page):
    held = hold_requests(page)
    claim(page, "alice", "alice")
    expect(page.locator("#check .record")).to_have_attribute("aria-disabled", "true")
    choose(page, "#check", clip("bob", 4))
    for number in range(2):
        while len(held) <= number:
            page.wait_for_timeout(20)
        held[number].continue_()
    expect(page.locator("#verdict")).to_have_text("This is not recognised as alice.")


def test_a_hung_server_is_reported_and_the_take_can_be_sent_again(page):
    page.clock.install()
    held = hold_requests(page)
    claim(page, "alice", "alice")
    while not held:
        page.wait_for_timeout(20)
    page.clock.fast_forward(60_000)
    expect(page.locator("#check .status")).to_contain_text("does not answer")
    page.unroute(VERIFY)
    press(page, "Try again")
    expect(page.locator("#verdict")).to_have_text("This is alice.")


def test_one_card_records_at_a_time_and_a_take_can_be_cancelled_or_stopped_twice(page, enrolled):
    page.locator("#name").fill("new")
    page.locator("#enroll .record").click()
    expect(page.locator("#enroll .record")).to_have_text("Stop")
    page.locator("#check .record").click(force=True)
    expect(page.locator("#check .record")).to_have_text("Record")
    page.locator("#enroll .cancel").click()
    expect(page.locator("#enroll .status")).to_have_text("Cancelled.")
    assert len(enrolled.list()) == 1

    page.locator("#check .record").click()
    expect(page.locator("#check .record")).to_have_text("Stop")
    page.wait_for_timeout(1000)
    page.locator("#check .record").dblclick(delay=60)
    expect(page.locator("#verdict")).not_to_be_empty()
    expect(page.locator("#check .record")).to_have_text("Record")


def test_a_near_miss_is_not_stated_as_certain_and_seconds_round_down(page, enrolled):
    def near_miss(route):
        route.fulfill(json=route.fetch().json() | {"score": 2.0, "runners_up": [{"speaker": "alice", "score": 2.0}]})

    page.route(re.compile("/identify"), near_miss)
    claim(page, "", "bob")
    expect(page.locator("#verdict")).to_have_text("Not sure. It may be alice.")
    assert page.evaluate("import('./page/dom.js').then(dom => dom.seconds(11.96))") == "11.9 s"


def test_live_verification_answers_while_the_person_speaks(page):
    page.locator("#claim").select_option("alice")
    press(page, "Listen live")
    expect(page.locator("#verdict")).to_have_text("This is alice.")
    press(page, "Stop")
    expect(page.locator("#check .status")).to_contain_text("The score is")


def test_digits_are_enrolled_take_by_take_and_a_replay_fails(page):
    page.locator("#name").fill("bob")
    page.locator("#with-digits").check()
    for digits in ORDERS:
        expect(page.locator("#enroll .digits")).to_have_text(" ".join(digits))
        choose(page, "#enroll", digit_take(digits))
    expect(page.locator("#claim")).to_have_value("bob")
    press(page, "Show digits")
    expect(page.locator("#check .digits")).to_have_text(re.compile(r"^\d( \d){5}$"))
    keep_picture(page, "digits")
    choose(page, "#check", digit_take(ORDERS[0]))
    expect(page.locator("#verdict")).to_have_text("Those are not the digits.")


def test_two_files_are_compared_and_a_call_gets_its_timeline(page):
    for label, number in (("First recording", 1), ("Second recording", 2)):
        page.get_by_label(label).set_input_files(clip("carol", number))
    expect(page.locator("#compare .verdict")).to_have_text("This is one person.")
    choose(page, "#timeline", call(("alice", 4), ("bob", 4), ("alice", 1), ("bob", 1))[0])
    expect(page.locator("#timeline .voice")).to_have_text(["alice", "Voice 2"])
    keep_picture(page, "timeline")
    assert not Axe().run(page).response["violations"]


def test_on_a_phone_with_a_denied_microphone_a_dropped_file_works_and_names_stay_text(page):
    name = "<img src=x onerror=alert(1)> Wolfeschlegel"
    page.set_viewport_size({"width": 360, "height": 640})
    page.context.clear_permissions()
    page.get_by_label("Your name").fill(name)
    page.locator("#enroll .record").click()
    expect(page.locator("#enroll .status")).to_contain_text("or choose a file")

    dropped = page.evaluate_handle(
        "b => { const t = new DataTransfer(); t.items.add(new File([new Uint8Array(b)], 'a.ogg')); return t; }",
        list(clip("carol", 1).read_bytes()),
    )
    page.dispatch_event("#enroll", "drop", {"dataTransfer": dropped})
    expect(page.locator("#speakers")).to_contain_text(name)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    lines_of_last_word = """shown => {
        const range = new Range(), text = shown.firstChild;
        range.setStart(text, text.data.lastIndexOf(" ") + 1);
        range.setEnd(text, text.length);
        return range.getClientRects().length;
    }"""
    assert page.locator("#speakers bdi").first.evaluate(lines_of_last_word) == 1
    keep_picture(page, "phone")
