# PyInstaller's spec file for Linux, Windows and macOS. `scripts/package` runs it.
# It freezes the installed wheel, so the bundle holds the data files that pyproject.toml lists.
# ruff: noqa: E402, F821

import importlib.metadata
import re
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from descentlab import resources
from descentlab.app import about

SCRIPT_DIRECTORY = Path(SPECPATH, "scripts", "lib")
sys.path.append(str(SCRIPT_DIRECTORY))
import notices
import precompilation

LICENSE_DIRECTORY = "descentlab/resources/licenses"
# Numba caches only functions that were imported from a source file.
KERNEL_MODULES = ("descentlab.core.descent.kernels", "descentlab.core.evaluation.svm_path")
FORMULA_PACKAGES = ("ziamath", "ziafont", "latex2mathml")
UNUSED_MODULES = [
    *("tkinter", "setuptools", "pkg_resources", "pytest", "matplotlib", "IPython", "pydoc_data"),
    *("readline", "curses", "sqlite3", "_uuid", "scipy.io._fast_matrix_market._fmm_core"),
    *("PIL._avif", "PIL._imagingcms"),
    *("PIL._imagingft", "PIL.ImageQt"),
    *(f"pyqtgraph.{name}" for name in ("opengl", "examples", "widgets", "multiprocess")),
    *("PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets", "PySide6.QtTest"),
    *("PySide6.QtNetwork", "PySide6.QtDBus", "numba.np.ufunc.tbbpool", "numba.np.ufunc.omppool"),
]
UNUSED_FILES = (
    *("*opengl32sw.dll", "*direct_url.json", "*/sboms/*", "*.pyi", "*.pyx", "*.pxd"),
    "pyqtgraph/*",  # Icons and color maps.
)
# The modules to store uncompressed, with their imports and their dataclasses' methods.
STARTUP_PREFIXES = tuple(
    f"descentlab.app.{name}" for name in ("cli.dispatch", "cli.window", "shell.launch", "descent.")
)
USED_PLUGINS = [
    *(f"platforms/*q{name}.*" for name in ("xcb", "wayland", "offscreen", "windows", "cocoa")),
    *("iconengines/*", "imageformats/*qsvg.*", "platformthemes/*xdgdesktopportal*"),
    *("platforminputcontexts/*compose*", "platforminputcontexts/*ibus*"),
    *("wayland-decoration-client/*", "wayland-shell-integration/libxdg-shell.*"),
]
DYNAMICALLY_LOADED = ("/plugins/", "libpython", "libllvmlite")
# They have most of the symbols. Stripping breaks a library that its wheel has relinked.
STRIPPED_BINARIES = (
    *("libpython", "lib-dynload", "libllvmlite", "libcrypto"),
    *("pyreadstat/", "python_calamine/", "numba/", "_highspy/"),
)
# Older copies of these break a newer system's drivers, or invalidate its font cache.
SYSTEM_LIBRARIES = ("libstdc++.so.6", "libgcc_s.so.1", "libfontconfig.so.1", "libfreetype.so.6")
# Qt links to these and PyInstaller leaves them out. The app does not use OpenGL, so the first
# four, which only dispatch calls to a driver, suffice on a machine without one.
EXTRA_LIBRARIES = (
    *("libGL.so.1", "libEGL.so.1", "libGLX.so.0", "libGLdispatch.so.0"),
    *("libwayland-client.so.0", "libwayland-cursor.so.0"),
)


def is_used(name):
    path = Path(name).as_posix()
    if "PySide6" in path and "/plugins/" in path:
        return any(fnmatch(path.split("/plugins/")[1], pattern) for pattern in USED_PLUGINS)
    if path.endswith(".qm"):
        return path.endswith("qtbase_es.qm")
    return not any(fnmatch(path, pattern) for pattern in UNUSED_FILES)


def select_linked_libraries(binaries):
    """Return the extensions and plugins in `binaries`, and their transitive dependencies."""
    selected = {
        (target, source, kind)
        for target, source, kind in binaries
        if kind == "EXTENSION" or any(part in target for part in DYNAMICALLY_LOADED)
    }
    queue = [source for _target, source, _kind in selected]
    while queue:
        names = set(list_needed_libraries(queue.pop())).difference(SYSTEM_LIBRARIES)
        dependencies = {entry for entry in binaries if Path(entry[0]).name in names} - selected
        selected |= dependencies
        queue += [source for _target, source, _kind in dependencies]
    return sorted(selected)


def prefer_interpreter_libraries(binaries):
    """Where Python and the system both have a library, such as expat, use Python's newer one."""
    paths = {
        name: path
        for target, source, _kind in binaries
        if "lib-dynload" in target
        for name, path in get_imports(source)
        if path
    }
    return [
        (target, paths.get(target, source) if kind == "BINARY" else source, kind)
        for target, source, kind in binaries
    ]


def strip_symbols(target, source, kind):
    if not any(part in target for part in STRIPPED_BINARIES):
        return target, source, kind
    stripped = Path(workpath, "stripped", target)
    stripped.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["strip", "--strip-unneeded", "-o", stripped, source], check=True)
    return target, str(stripped), kind


def list_needed_libraries(library):
    headers = subprocess.check_output(["objdump", "-p", library], text=True)
    return [line.split()[1] for line in headers.splitlines() if " NEEDED " in line]


def create_notice_entries(entries):
    """Return the bundle's entries for the notices of `entries`. A missing one fails the build."""
    sources = [Path(source) for _, source, kind in entries if kind != "SYMLINK" and source != "-"]
    texts = notices.generate_notices(path for path in sources if path.parent != SCRIPT_DIRECTORY)
    for title, text in texts.items():
        (path := Path(workpath, f"{title}.txt")).write_text(text, encoding="utf-8")
        yield f"{LICENSE_DIRECTORY}/{path.name}", str(path), "DATA"


def find_minimum_macos_version():
    """Return the highest version in the platform tags of the installed wheels."""
    tags = "".join(each.read_text("WHEEL") or "" for each in importlib.metadata.distributions())
    versions = re.findall(r"macosx_(\d+)_(\d+)", tags)
    return ".".join(max(versions, key=lambda version: tuple(map(int, version))))


def render_icon():
    """Return the path of a PNG, which PyInstaller converts to the system's icon format."""
    image = QImage(1024, 1024, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(resources.DIRECTORY / "icons" / "descentlab.svg")).render(painter)
    path = str(Path(workpath, "descentlab.png"))
    image.save(path)
    return path


def create_version_info():
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, about.VERSION.split(".")), 0)
    texts = {
        "ProductName": about.NAME,
        "FileDescription": about.NAME,
        "ProductVersion": about.VERSION,
        "FileVersion": about.VERSION,
    }
    table = info.StringTable("040904B0", [info.StringStruct(*each) for each in texts.items()])
    english = info.VarFileInfo([info.VarStruct("Translation", [0x0409, 1200])])
    return info.VSVersionInfo(
        info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), english]
    )


installed = [
    file for file in importlib.metadata.files("descentlab") if file.parts[0] == "descentlab"
]
if not installed:
    sys.exit("An editable install cannot be frozen. Run scripts/package.")
modules = [
    ".".join(file.with_suffix("").parts).removesuffix(".__init__")
    for file in installed
    if file.suffix == ".py" and file.stem != "__main__"
]
data_files = [file for file in installed if file.suffix not in (".py", ".pyc", ".typed")]

analysis = Analysis(
    [str(SCRIPT_DIRECTORY / "entry.py")],
    runtime_hooks=[
        str(SCRIPT_DIRECTORY / name) for name in ("runtime_hook.py", "dataclass_hook.py")
    ],
    hiddenimports=[
        *modules,  # Includes those that are imported by name or discovered with pkgutil.
        # PyInstaller cannot see the imports in the extension modules of pyreadstat and msgspec.
        *collect_submodules("pyreadstat"),
        *collect_submodules("msgspec"),
        "narwhals.stable.v2",
        *("ziamath.fonts", "ziafont.fonts"),  # importlib.resources imports them by name.
    ],
    datas=[
        *((str(file.locate()), str(file.parent)) for file in data_files),
        # The fonts and the symbol table of the lessons' formulas.
        *(file for name in FORMULA_PACKAGES for file in collect_data_files(name)),
        *copy_metadata("descentlab", recursive=True),  # Holds the libraries' licenses.
    ],
    excludes=UNUSED_MODULES,
    # The kernel cache is keyed by the core's source files, and exported scripts quote them. The
    # bytecode is kept too, because a bundle would otherwise compile them at every launch.
    module_collection_mode={"descentlab.core": "pyz+py", **dict.fromkeys(KERNEL_MODULES, "py")},
)
binaries = [entry for entry in analysis.binaries if is_used(entry[0])]
datas = [entry for entry in analysis.datas if is_used(entry[0])]

if sys.platform == "linux":
    binaries += {
        (name, path, "BINARY")
        for _target, source, _kind in binaries
        if source.endswith(("libQt6Gui.so.6", "libQt6WaylandClient.so.6"))
        for name, path in get_imports(source)
        if name in EXTRA_LIBRARIES and path
    }
    binaries = prefer_interpreter_libraries(binaries)
    binaries = select_linked_libraries(binaries)
    targets = {entry[0] for entry in binaries}
    datas = [entry for entry in datas if entry[2] != "SYMLINK" or entry[1] in targets]

datas += create_notice_entries([*analysis.scripts, *analysis.pure, *binaries])
if sys.platform == "linux":
    binaries = [strip_symbols(*entry) for entry in binaries]

loaded_modules, dataclass_methods = precompilation.trace_imports(
    [name for name in modules if name.startswith(STARTUP_PREFIXES)]
)
datas.append(precompilation.write_data_file("dataclass_methods.marshal", dataclass_methods))
datas += precompilation.extract_shiboken_sources()
datas += precompilation.compile_sources(datas, {entry[0] for entry in analysis.pure})
precompilation.defer_runtime_hook(analysis, "pyi_rth_multiprocessing")
precompilation.prune_pyqtgraph(analysis.pure)
precompilation.disable_compression(set(loaded_modules))
archive = PYZ(analysis.pure)


def create_executable(name, **options):
    return EXE(archive, analysis.scripts, name=name, exclude_binaries=True, upx=False, **options)


if sys.platform == "win32":
    # A windowed program has no standard output, so the command line gets one of its own.
    options = {"icon": render_icon(), "version": create_version_info()}
    windowed = create_executable(about.NAME, console=False, **options)
    executables = [windowed, create_executable("descentlab", **options)]
else:
    executables = [create_executable("descentlab", console=False)]

collection = COLLECT(*executables, binaries, datas, name="descentlab", upx=False)

if sys.platform == "darwin":
    type_identifier = "org.descentlab.experiment"
    BUNDLE(
        collection,
        name=f"{about.NAME}.app",
        icon=render_icon(),
        bundle_identifier="org.descentlab.app",
        version=about.VERSION,
        info_plist={
            "LSMinimumSystemVersion": find_minimum_macos_version(),
            "NSHighResolutionCapable": True,
            "CFBundleLocalizations": ["en", "es"],
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": f"{about.NAME} experiment",
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Owner",
                    "LSItemContentTypes": [type_identifier],
                }
            ],
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": type_identifier,
                    "UTTypeConformsTo": ["public.json"],
                    "UTTypeTagSpecification": {"public.filename-extension": ["descent"]},
                }
            ],
        },
    )
