"""The manual's fenced blocks work. Each page is followed from top to bottom, in a folder of its own.

A block names its language:

- `sh`: each line is run. `reader.py` says what is shortened, and what is only parsed.
- `console`: the same for lines after `$ `, and every other line must be in their output.
- `python`: run beside a service, with a simulator's variables such as `t`, `force` and `client` defined.
- `toml`: loaded as a platform, a profile or a config. A `--config` file that does not exist is the last such block.
- `csv`: read as a drive.
- `text`: output, a formula or a diagram, which is not checked.

A line `<!-- not run: REASON -->` above a block exempts it, as for root, Docker or the network. Its `hexacue` lines are
still parsed. Files that a reader is taken to have, such as drive.csv, come from `belongings.py`.
"""

import re
import shutil
from contextlib import closing

import pytest

from tests.docs.belongings import write_belongings
from tests.docs.manual import PAGES, tokens
from tests.docs.reader import Reader

pytestmark = pytest.mark.slow


def blocks(page):
    found = tokens(page)
    for before, token in zip([None, *found], found, strict=False):
        if token.type == "fence":
            yield token, bool(before and re.match(r"\s*<!-- not run: \w.* -->", before.content))


@pytest.fixture(scope="module")
def belongings(tmp_path_factory):
    write_belongings(folder := tmp_path_factory.mktemp("belongings"))
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks(page))])
def test_a_reader_can_follow(page, belongings, tmp_path):
    with closing(Reader(shutil.copytree(belongings, tmp_path / "work"))) as reader:
        for block, exempt in blocks(page):
            try:
                reader.skim(block.content) if exempt else reader.follow(block.info, block.content)
            except Exception as error:
                error.add_note(f"in the block at {page}:{block.map[0] + 1}")
                raise


@pytest.mark.parametrize(
    ("language", "text", "complaint"),
    [
        ("", "hexacue demo", "language"),
        ("sh", "hexacue train --epochs 3", "--epochs"),
        ("sh", "hexacue cue absent.csv -o motion.csv", "absent.csv"),
        ("sh", "docker build .", "not run"),
        ("console", "$ hexacue platform\nhexapod-640 is unsound", "unsound"),
        ("toml", "[network]\nport = 1", "port"),
        ("python", "from hexacue import Guard", "Guard"),
    ],
)
def test_a_wrong_block_is_noticed(language, text, complaint, tmp_path):
    with closing(Reader(tmp_path)) as reader, pytest.raises(Exception, match=complaint):
        reader.follow(language, text)
