"""Whatever is typed as an option or saved as a config is either understood or refused in words."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from tests.support import put
from zhtop import settings, theme
from zhtop.commands import values
from zhtop.ui.kit.palette import Palette, Terminal

TYPED = st.lists(st.sampled_from([*"0159.,-+ kmgsh٣²", "cpu", "ib", "9" * 400, "nan"]), max_size=6).map("".join)
KEYS = st.sampled_from(["theme", "interval", "history", "thresholds", "thresholds.wait_warning", "heat", "text", "x"])
VALUES = st.sampled_from(["true", "-1", "nan", "inf", "1e400", "2027-01-02", "[]", "[[]]", '["red"]', "{}", '"#fff"'])


@given(TYPED)
def test_options(text):
    with suppress(ValueError):
        assert 0 < values.duration(text) < 1e9
    with suppress(ValueError):
        assert values.count(text) > 0
    with suppress(ValueError):
        assert values.size(text) >= 1 << 20
    with suppress(ValueError):
        assert 0 <= min(values.cpus(text)) <= max(values.cpus(text)) < 8192


@given(st.dictionaries(KEYS, VALUES | TYPED | TYPED.map('"{}"'.format), max_size=3))
def test_config_and_theme_files(tmp_path, table):
    text = "\n".join(f"{key} = {value}" for key, value in table.items())
    put(tmp_path, {"config/zhtop/config.toml": text, "config/zhtop/themes/mine.toml": text})
    loaded, problems = settings.load(), []
    assert 0.1 <= loaded.interval <= 60 <= loaded.history
    assert Palette(theme.load("mine", problems), Terminal("256", False)).pen("ink/heat9").background
    assert all(problem.startswith(str(tmp_path)) and problem.isprintable() for problem in (*loaded.problems, *problems))
