import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakerver import InputError
from speakerver.lists import speechbrain, trial_lists
from speakerver.lists.trials import Trials

TRIALS = [("ann", "a/1.wav", True), ("ann", "b/1.wav", False), ("ben", "b/1.wav", True)]


def written(folder, text):
    (folder / "list.txt").write_bytes(text.encode())
    return folder / "list.txt"


def rows_of(trials):
    return [(*names, same) for names, same in zip(trials.names(), trials.is_target.tolist(), strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        "ann a/1.wav target\nann b/1.wav nontarget\nben b/1.wav target\n",
        "1 ann a/1.wav\r\n0  ann\tb/1.wav \r\n\r\n1 ben b/1.wav",
        "\ufeffModel;Clip;Label\rann;a/1.wav;TRUE\r;;\rann;b/1.wav;FALSE\rben;b/1.wav;TRUE\r",
        "Trials of March\nann a/1.wav Target\nann b/1.wav NonTarget\nben b/1.wav Target\n",
        'Our trials,,,\n,,,\ntest,target,model,\n"a/1.wav",1,ann,\nb/1.wav,0,ann,\nb/1.wav,1,ben,\n',
        "modelid\tsegmentid\ttargettype\tgender\nann\ta/1.wav\ttarget\tf\nann\tb/1.wav\tnontarget\tf\nben\tb/1.wav\ttarget\t\n",
    ],
)
def test_every_layout_gives_the_same_trials(tmp_path, text):
    assert rows_of(trial_lists.read_trials(written(tmp_path, text))) == TRIALS


names = st.text("aé李 ,;'\"-", max_size=6).map(lambda middle: f"x{middle}x")


@given(
    st.lists(st.tuples(names, names, st.booleans()), min_size=1, max_size=8, unique_by=lambda row: row[:2]),
    st.sampled_from(",;\t"),
)
def test_any_names_survive_a_spreadsheet(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL).writerows([("model", "test", "label"), *rows])
    assert rows_of(trial_lists.read_trials(written(tmp_path_factory.getbasetemp(), text.getvalue()))) == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("ann a.wav target\nann b.wav maybe\nben b.wav target\n", "line 2: 'maybe' is not a label"),
        ("ann a.wav targte\nann b.wav nontarget\nben b.wav target\n", "line 1: 'targte' is not a label"),
        ("ann a.wav target\nann b.wav\nben b.wav target\n", "line 2: 2 columns"),
        ("1 a.wav 0\n0 b.wav 1\n", "columns 1 and 3 could both be the label"),
        ("ann a.wav target\nann a.wav nontarget\n", "line 2: this trial is also listed as a target"),
    ],
)
def test_a_bad_or_ambiguous_list_names_the_line_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        trial_lists.read_trials(written(tmp_path, text))


def test_a_nist_side_chooses_the_channel_and_other_columns_are_kept(tmp_path):
    trials = trial_lists.read_trials(
        written(tmp_path, "modelid\tsegmentid\tside\ttargettype\tdevice\n1001\tabc\tb\ttarget\tphone\n")
    )
    assert trial_lists.split_channel(trials.test_names[0]) == ("abc", 2)
    assert trials.extra["device"] == ["phone"]
    _, scores = trial_lists.read_scores(written(tmp_path, "1001 abc 0.5\n"), trials)
    trial_lists.write_scores(tmp_path / "scores", trials, scores)
    assert (tmp_path / "scores").read_text() == "1001 abc 0.5\n"


@pytest.mark.parametrize(
    "text",
    [
        "ann a/1.wav 2.5\nann b/1.wav -1\nben b/1.wav -inf\n",
        "2.5 ann a/1.wav\n-1.0 ann b/1.wav\n",
        "ann a/1.wav 2.5 target 21.3 19.8 0.31 0.27\nann b/1.wav -1.0 nontarget 21.3 18.2 0.31 0.22\n",
        "ann a/1.wav 1 2.5\nann b/1.wav 0 -1.0\nben b/1.wav 1 nan\n",
        "model;test;score;label\nann;b/1.wav;-1;nontarget\nann;a/1.wav;2,5;target\n",
    ],
)
def test_scores_from_any_tool_meet_their_trials(tmp_path, text):
    key = trial_lists.read_trials(written(tmp_path, "ann a/1.wav target\nann b/1.wav nontarget\nben b/1.wav target\n"))
    assert trial_lists.read_scores(written(tmp_path, text), key)[1].tolist() == [2.5, -1, float("-inf")]


def test_numbered_speakers_are_not_taken_for_scores(tmp_path):
    trials, scores = trial_lists.read_scores(written(tmp_path, "17 4 0.5 target\n18 4 -0.5 nontarget\n"))
    assert (rows_of(trials), scores.tolist()) == ([("17", "4", True), ("18", "4", False)], [0.5, -0.5])


@pytest.mark.parametrize(
    "text",
    [
        "ann 1.wav 2.wav\nben 3.wav\n",
        "Speaker,File,Sex\nann,1.wav,f\nben,3.wav,m\nann,2.wav,f\n",
        "model;clip1;clip2\nann;1.wav;2.wav\nben;3.wav;\n",
    ],
)
def test_enrollment_lists_in_any_layout(tmp_path, text):
    assert trial_lists.read_enrollments(written(tmp_path, text)) == {"ann": ["1.wav", "2.wav"], "ben": ["3.wav"]}


def test_a_model_spelled_two_ways_does_not_silently_lose_a_clip(tmp_path):
    with pytest.raises(InputError, match="line 2: the trials spell 'Ann' as 'ann'"):
        trial_lists.read_enrollments(written(tmp_path, "ann 1.wav\nAnn 2.wav\n"), ["ann"])


@pytest.mark.parametrize(
    ("model", "test", "speakers"),
    [
        ("{0}-{1}", "audio/{0}-{1}-7.flac", 2),
        ("wav/{0}/{1}/1.wav", "wav/{0}/{1}/2.wav", 2),
        ("yes_{0}_{1}", "clips\\yes_{0}_{1}.wav", 2),
        ("model{0}{1}", "test{0}{1}", 4),
    ],
)
def test_a_speakers_two_sessions_are_one_person_where_the_names_show_it(model, test, speakers):
    sessions = [(person, session) for person in ("84", "174") for session in "ab"]
    trials = Trials.from_rows(
        (model.format(*claimed), test.format(*heard), claimed[0] == heard[0])
        for claimed in sessions
        for heard in sessions
        if claimed != heard
    )
    models, tests = trials.speakers
    assert len(set(models)) == speakers
    assert list(models[trials.models] == tests[trials.tests]) == list(trials.is_target)


def test_names_that_look_like_headings_are_data(tmp_path):
    trials = trial_lists.read_trials(written(tmp_path, "utt3 utt4 nontarget\nutt1 utt2 target\nutt1 utt5 nontarget\n"))
    assert len(trials) == 3
    enrollments = trial_lists.read_enrollments(written(tmp_path, "ann utt1 utt2\nben utt3 utt4\n"))
    assert enrollments == {"ann": ["utt1", "utt2"], "ben": ["utt3", "utt4"]}


def test_a_written_list_reads_back_with_commas_in_its_names(tmp_path):
    enrollments = {name: [f"{name}/1.wav"] for name in ("Smith, J", "Jones, K")}
    trial_lists.write_rows(tmp_path / "list.txt", ([name, *clips] for name, clips in enrollments.items()))
    assert trial_lists.read_enrollments(tmp_path / "list.txt") == enrollments


def test_numbered_models_and_numbered_clips_are_different_things():
    trials = Trials.from_rows((str(model), str(test), test // 3 == model) for model in range(4) for test in range(12))
    assert len(set(trials.speakers[0])) == 4


def test_a_header_settles_the_separator_of_a_list_without_labels(tmp_path):
    trials = trial_lists.read_trials(written(tmp_path, "model,test\nAnn B Lee,1.wav\nBen C Day,2.wav\n"))
    assert trials.names() == [("Ann B Lee", "1.wav"), ("Ben C Day", "2.wav")] and not trials.has_labels


def test_a_manifests_speaker_spelled_two_ways_is_not_two_people(tmp_path):
    with pytest.raises(InputError, match="line 3: 'ANN' is spelt 'ann' above"):
        speechbrain.read(written(tmp_path, "ID,duration,wav,spk_id\na,2,a.wav,ann\nb,2,b.wav,ANN\n"), None)
