"""The license notices of the bundle, and the facts that several packaging files repeat."""

import importlib.metadata
import json
import re
import runpy
import shutil
from pathlib import Path

import latex2mathml
import pytest
import python_calamine
import ziamath

from descentlab import resources
from descentlab.app.shell import file_association
from descentlab.app.shell.licenses import collect_licenses

PROJECT_DIRECTORY = Path(__file__).parents[1]
notices = runpy.run_path(str(PROJECT_DIRECTORY / "scripts" / "lib" / "notices.py"))
generate_notices, MissingNoticeError = notices["generate_notices"], notices["MissingNoticeError"]


def read_file(name):
    return (PROJECT_DIRECTORY / name).read_text("utf-8")


@pytest.fixture
def install_package(tmp_path, monkeypatch):
    """Make a package with `files` the only installed one, and return its module's path."""

    def install(files):
        metadata = {"demo-1.dist-info/METADATA": "Name: demo\nVersion: 1\n", "demo.py": ""}
        files = metadata | {f"demo-1.dist-info/{name}": text for name, text in files.items()}
        for name, text in (files | {"demo-1.dist-info/RECORD": "\n".join(files)}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        package = importlib.metadata.Distribution.at(tmp_path / "demo-1.dist-info")
        monkeypatch.setattr(importlib.metadata, "distributions", lambda: [package])
        return tmp_path / "demo.py"

    return install


def test_every_dependency_has_a_license_text():
    assert [title for title, text in collect_licenses().items() if len(text) < 400] == []


def test_notices_name_crates_fonts_and_packages_that_are_not_dependencies(monkeypatch):
    names = ("python-calamine", "ziamath", "latex2mathml", "pytest")
    packages = list(map(importlib.metadata.distribution, names))
    monkeypatch.setattr(importlib.metadata, "distributions", lambda: packages)
    modules = (python_calamine, ziamath, latex2mathml, pytest, json)
    texts = generate_notices(Path(module.__file__) for module in modules)
    text = "\n".join(texts.values())
    assert re.search(r"^quick-xml .*\nCopyright .*\nLicense: MIT$", text, re.MULTILINE)
    assert "The STIX Fonts Project Authors" in text
    assert "Holger Krekel" in texts[f"pytest {pytest.__version__}"]
    assert "PYTHON SOFTWARE FOUNDATION" in texts["Python"]


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="Requires Debian's packages")
def test_debian_library_brings_its_copyright_and_the_texts_that_it_cites(install_package):
    install_package({})
    texts = generate_notices(Path("/usr/lib").glob("*/libglib-2.0.so.0"))
    (title,) = (title for title in texts if title.startswith("libglib"))
    assert "common-licenses/LGPL-2" in texts[title]
    assert any(title.startswith("LGPL-2") and "GENERAL PUBLIC" in texts[title] for title in texts)


def test_library_or_package_without_a_notice_is_rejected(install_package, tmp_path):
    module = install_package({})
    with pytest.raises(MissingNoticeError, match="demo has no license"):
        generate_notices([module])
    with pytest.raises(MissingNoticeError, match=r"libunknown\.so"):
        generate_notices([tmp_path / "libunknown.so"])


def test_crate_whose_license_has_no_text_is_rejected(install_package):
    crate = {"name": "odd", "version": "1", "purl": "pkg:cargo/odd@1", "scope": "required"}
    crate["licenses"] = [{"expression": "(MIT OR Unlicense) AND EUPL-1.2"}]
    sbom = json.dumps({"components": [crate]})
    with pytest.raises(MissingNoticeError, match=r"lacks EUPL-1\.2, for crate odd"):
        generate_notices([install_package({"LICENSE": "Text", "sboms/demo.json": sbom})])


def test_qt_notices_are_for_the_pinned_minor_version():
    version = re.search(r"pyside6-essentials==(\d+\.\d+)", read_file("constraints.txt"))[1]
    text = (resources.DIRECTORY / "licenses" / "Qt-components.txt").read_text("utf-8")
    assert text.startswith(f"Third-party code in Qt {version}:")


def test_workflow_container_has_the_project_python():
    version = read_file(".python-version").strip()
    assert f" python:{version}-bookworm\n" in read_file(".github/workflows/build.yml")


def test_debian_package_installs_the_desktop_entry_where_the_app_looks():
    path = file_association._DEBIAN_DESKTOP_FILE
    command = f'-t "$root{path.parent.as_posix()}" "$files/{path.name}"'
    assert command in read_file("scripts/package")
