import pytest

from lakewash import expr as ex


@pytest.mark.parametrize(
    ("pattern", "portable"),
    [
        (r"^\d+$", r"^[0-9]+\z"),
        (r"[\d.$]\.", r"[0-9.$]\."),
        (r"(?P<year>a).", r"(a)[^\n]"),
        (r"(?i)a{2,3}", r"(?iu)a{2,3}"),
        (r"[]a[]", r"[\]a\[]"),
    ],
)
def test_patterns_are_rewritten_to_mean_one_thing(pattern, portable):
    assert ex.portable(pattern) == portable


@pytest.mark.parametrize("pattern", [r"(?=a)", r"(?<!a)b", r"(a)\1", r"\bword", r"a++", r"(a", r"(?s)."])
def test_what_the_engines_do_not_share_is_refused(pattern):
    with pytest.raises(ValueError, match=r"uses|not a regular expression"):
        ex.portable(pattern)


def test_groups_are_counted():
    assert ex.group_count(r"(a)(?:b)\([(](c)") == 2
