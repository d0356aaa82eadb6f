# shellcheck shell=bash
# Sourced by the scripts in the parent directory: provides uv and the system libraries that Qt needs.

project_directory="$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)"

qt_packages=(
    fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libx11-xcb1
    libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0
    libxcb-shape0 libxcb-shm0 libxcb-sync1 libxcb-xfixes0 libxcb-xkb1 libxkbcommon-x11-0
)

# Install the missing Debian packages among the arguments. Does nothing without apt-get.
need_packages() {
    command -v apt-get >/dev/null || return 0
    local installed name missing=() sudo_command=()
    # Match virtual packages too, because newer releases rename some libraries.
    installed=" $(dpkg-query -W -f '${db:Status-Abbrev} ${Package} ${Provides}\n' |
        grep '^.i' | tr ',\n' '  ') "
    for name in "$@"; do
        [[ $installed == *" $name "* ]] || missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing system packages: ${missing[*]}" >&2
    ((EUID == 0)) || sudo_command=(sudo)
    # One unreachable source must not stop an install from the others.
    "${sudo_command[@]}" apt-get update -qq >&2 || true
    "${sudo_command[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

need_uv() {
    PATH="$PATH:$project_directory/.uv/bin"
    uv --version >/dev/null 2>&1 && return
    echo "Installing uv into $project_directory/.uv" >&2
    python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
    python3 -m venv "$project_directory/.uv"
    "$project_directory/.uv/bin/python" -m pip install --quiet uv==0.14.1 >&2
    PATH="$project_directory/.uv/bin:$PATH"
}

# Install into the project's environment, at the versions in constraints.txt.
# Takes the project's requirement line, then options for `uv pip`: `uv sync` takes no constraints.
install_project() (
    cd "$project_directory"
    local environment="${UV_PROJECT_ENVIRONMENT:-.venv}"
    [[ -e $environment/bin/python || -e $environment/Scripts/python.exe ]] ||
        uv venv --quiet --clear "$environment"
    # uv rebuilds a directory that is an argument every time, but not one in a requirements file.
    uv pip install --quiet --python "$environment" --requirements - "${@:2}" \
        --constraints constraints.txt --build-constraints constraints.txt <<<"$1"
)

export UV_NO_SYNC=1 # Otherwise `uv run` would resolve the versions again.

need_packages "${qt_packages[@]}"
need_uv
