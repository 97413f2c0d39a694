import tomllib

from support import ROOT


def test_every_package_is_listed_for_the_wheel():
    # An unlisted one works in a checkout, and is silently absent from the wheel.
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = {
        ".".join([package, *init.parent.relative_to(ROOT / folder).parts])
        for package, folder in setup["package-dir"].items()
        for init in (ROOT / folder).rglob("__init__.py")
    }
    assert found == set(setup["packages"])


def test_no_extra_has_a_name_that_pip_spells_otherwise():
    # An older pip only warns of such a name, and installs nothing.
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert [name for name in extras if "_" in name or "." in name] == []
