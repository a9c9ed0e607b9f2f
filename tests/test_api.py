"""The Python interface is documented, its examples run, and its classes display themselves."""

import copy
import doctest
import inspect
import pickle
import re
import shutil
import subprocess
import sys

import pytest
from tools import EXAMPLES, ROOT, lakewash, write

import lakewash as lw
from lakewash.plan import Plan as PlanModel

CLIENTES = EXAMPLES / "clientes.csv"
PUBLIC = {name: getattr(lw, name) for name in lw.__all__}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}
METHODS = {
    "Plan.load": lw.Plan.load,
    "Plan.parse": lw.Plan.parse,
    "Plan.save": lw.Plan.save,
    "Plan.to_yaml": lw.Plan.to_yaml,
    "Plan.to_dict": lw.Plan.to_dict,
    "Plan.accept_suggestions": lw.Plan.accept_suggestions,
    "Profile.to_dict": lw.Profile.to_dict,
    "Profile.to_html": lw.Profile.to_html,
    "Result.to_html": lw.Result.to_html,
}
ERRORS = {name for name, value in PUBLIC.items() if inspect.isclass(value) and issubclass(value, lw.LakewashError)}


def section(function, title):
    """The names that a section of a docstring lists, in order."""
    lines = re.search(rf"(?m)^{title}:\n((?: +.*\n?)+)", inspect.getdoc(function))
    return re.findall(r"(?m)^    (\w+): \S", lines[1]) if lines else []


@pytest.mark.parametrize("name", [name for name in PUBLIC if name not in ERRORS] + ["the package"])
def test_a_public_name_has_examples_that_run(name, here):
    shutil.copytree(EXAMPLES, "examples")
    documented = PUBLIC.get(name, lw)
    assert ">>>" in documented.__doc__
    runner = doctest.DocTestRunner()
    for examples in doctest.DocTestFinder().find(documented, name, globs={}):
        runner.run(examples)
    assert runner.tries and not runner.failures


@pytest.mark.parametrize("name", sorted(ERRORS))
def test_the_packages_example_shows_each_error(name):
    assert PUBLIC[name].__doc__ and name in lw.__doc__.partition("Example:")[2]


@pytest.mark.parametrize("name", FUNCTIONS | METHODS)
def test_every_argument_is_documented(name):
    function = (FUNCTIONS | METHODS)[name]
    assert inspect.getdoc(function)
    arguments = [argument for argument in inspect.signature(function).parameters if argument != "self"]
    assert section(function, "Args") == arguments


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_says_what_it_returns_and_raises(name):
    raised = section(FUNCTIONS[name], "Raises")
    assert raised and set(raised) <= ERRORS
    assert "\nReturns:\n" in inspect.getdoc(FUNCTIONS[name])


def test_the_reference_has_every_name_and_argument():
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    arguments = {argument for function in FUNCTIONS.values() for argument in inspect.signature(function).parameters}
    methods = {name.partition(".")[2] for name in METHODS}
    assert [name for name in [*PUBLIC, *arguments, *methods] if not re.search(rf"`(\w+\.)?{name}\b", page)] == []


def test_every_plan_is_the_public_class_and_displays_itself(here):
    proposed = lw.propose(CLIENTES)
    proposed.save("plan.yaml")
    plans = [
        proposed,
        lw.Plan(version=1, columns={"nombre": {}}),
        lw.Plan.load("plan.yaml"),
        lw.update(CLIENTES, "plan.yaml")[0],
        lw.clean(CLIENTES).plan,
        lw.clean(CLIENTES, "plan.yaml", out="lakehouse").plan,
        lw.clean(CLIENTES, out="lakehouse", append=True).plan,
    ]
    for plan in plans:
        assert type(plan) is lw.Plan
        assert "nombre" in plan._repr_html_()


def test_a_plan_is_equal_to_its_copies_and_keeps_its_comments():
    plan = lw.propose(CLIENTES)
    assert "#" in plan.to_yaml()
    for same in (pickle.loads(pickle.dumps(plan)), copy.deepcopy(plan), lw.propose(CLIENTES)):
        assert type(same) is lw.Plan and same == plan and same.to_yaml() == plan.to_yaml()
    assert plan != lw.propose(CLIENTES, table="other") and plan != plan.to_dict()


def test_a_plan_that_was_pickled_as_the_base_class_is_still_equal_and_usable():
    pickled = pickle.loads(pickle.dumps(PlanModel(version=1, table="t")))
    assert pickled == lw.Plan(version=1, table="t") and lw.Plan(version=1, table="t") == pickled
    assert pickled != lw.Plan(version=1, table="u")
    assert lw.clean(CLIENTES, pickled).summary["table"] == "t"


def test_profiles_and_results_are_the_public_classes():
    profile, result = lw.profile(CLIENTES), lw.clean(CLIENTES)
    assert type(profile) is type(profile.masked) is lw.Profile and type(result) is lw.Result
    assert pickle.loads(pickle.dumps(profile)) == profile
    assert repr(profile).startswith("<Profile of clientes: ")
    assert result.data is result.data


def test_importing_the_package_loads_no_engine():
    code = "import sys, lakewash; print(sorted({'polars', 'pydantic', 'lakewash.report'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_a_stopped_build_shows_values_only_when_unmasked(here):
    write(here / "people.csv", "id,email\n1,ana@example.net\n2,zoe.lugo(at)example.net\n")
    write(here / "plans/people.yaml", "version: 1\ncolumns: {email: {type: email, on_invalid: fail}}\n")
    write(here / "lakehouse.yaml", "version: 1\nsilver: {people: {source: people.csv}}\n")
    masked, unmasked = (lakewash("build", "lakehouse.yaml", *options) for options in ([], ["--unmask"]))
    assert (masked.code, unmasked.code) == (1, 1)
    assert "zoe.lugo" not in masked.err and "zoe.lugo" in unmasked.err
    with pytest.raises(lw.DataError, match=r"zoe\.lugo"):
        lw.build("lakehouse.yaml", unmask=True)
