"""Every button is pressed by some test.

A test names its buttons with the marker `presses`, and the fixture `person` fails it unless the browser saw each one
pressed. This compares those names with the buttons in the console's source.
"""

import re
from pathlib import Path

import pytest

from veche_consumers import console

SOURCE = "\n".join(file.read_text() for file in console.FILES.rglob("*.js") if file.parent.name != "vendor")
TESTS = "\n".join(file.read_text() for file in Path(__file__).parent.glob("test_*.py"))


def unpressed(source):
    tags = re.findall(r'<button\b(?: name="([\w-]+)")?', source)
    assert all(tags), "a button's first attribute must be its name"
    assert len(tags) == len(set(tags)), "two buttons have one name"
    markers = re.findall(r"^@pytest\.mark\.presses\((.*?)\)", TESTS, re.DOTALL | re.MULTILINE)
    return set(tags) - set(re.findall(r'"([\w-]+)"', "".join(markers)))


def test_every_button_is_pressed_by_some_test():
    assert unpressed(SOURCE) == set()


def test_a_new_button_is_noticed():
    assert unpressed(SOURCE + '<button name="launch">Launch</button>') == {"launch"}
    for button in ("<button>Launch</button>", '<button name="search">Launch</button>'):
        with pytest.raises(AssertionError):
            unpressed(SOURCE + button)
