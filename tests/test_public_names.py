import inspect

from speakerver import Verifier


def test_every_method_shows_its_signature():
    methods = inspect.getmembers(Verifier, inspect.isfunction)
    parameters = {name: inspect.signature(method).parameters for name, method in methods}
    assert "rate" in parameters["stream"]
    assert "rate" in parameters["enroll_stream"]
