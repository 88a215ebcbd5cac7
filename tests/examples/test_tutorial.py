import json
from datetime import datetime
from pathlib import Path

from pages import check_page


def test_the_tutorial_prints_what_it_shows(tmp_path: Path) -> None:
    outputs = check_page("docs/tutorial.md", tmp_path, least_outputs=14)

    # The page cannot show the times, which are what proves that the chip has a new interval.
    last = [output for output in outputs if '"received_at"' in output][-1]
    times = [datetime.fromisoformat(json.loads(line)["received_at"]) for line in last.splitlines()]
    assert (times[-1] - times[-2]).total_seconds() < 6  # it was over 8, and is now over 2
