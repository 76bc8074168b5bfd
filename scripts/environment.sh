# Sourced by scripts/play, scripts/test* and .ci/run, from the repository's root.

# Without bytecode on disk, every process would compile its libraries again, and pytest every test.
unset PYTHONDONTWRITEBYTECODE

MESA=(libegl1 libgl1 libgl1-mesa-dri libglx-mesa0)
DESKTOP=(xvfb xauth xdotool x11-xkb-utils libxcursor1 libxi6 libxrandr2 libxss1 fonts-dejavu-core glslang-tools)
BUILDING=(binutils unzip)
WINE=(wine wine64 binutils)
OLD_PROCESSOR=(qemu-user)
NAMESPACES=(iproute2)

# install_system_packages NAME...: on Debian or Ubuntu, install those that are missing.
install_system_packages() {
    command -v apt-get >/dev/null || return 0
    local missing=() as_root=() package
    for package in "$@"; do
        dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing the missing system packages: ${missing[*]}" >&2
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# make_venv: make .venv with uv in it, unless that has been done, and put it on the PATH.
make_venv() {
    local python="${PYTHON:-python3}"
    if [ ! -x .venv/bin/uv ]; then
        if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            echo "Ecliptic needs Python 3.11 or later. Name one with PYTHON=..." >&2
            exit 1
        fi
        "$python" -c 'import ensurepip' 2>/dev/null || install_system_packages python3-venv
        "$python" -m venv .venv
        .venv/bin/python -m pip install --quiet --constraint constraints.txt uv >&2
    fi
    export PATH="$PWD/.venv/bin:$PATH"
}

# uv_install FOLDER ARGUMENT...: install into the environment in FOLDER, from pip's mirror if it has one.
uv_install() {
    local folder="$1" mirror
    shift
    mirror="${PIP_INDEX_URL:-$(.venv/bin/python -m pip config get global.index-url 2>/dev/null || true)}"
    env ${mirror:+UV_DEFAULT_INDEX="${UV_DEFAULT_INDEX:-$mirror}"} \
        .venv/bin/uv pip install --quiet --python "$folder/bin/python" --constraints constraints.txt "$@" >&2
}

# install_libraries FOLDER EXTRA...: the libraries of Ecliptic and of some of its extras, but not Ecliptic.
install_libraries() {
    local folder="$1" extra options=()
    shift
    for extra in "$@"; do
        options+=(--extra "$extra")
    done
    uv_install "$folder" --requirements pyproject.toml ${options[@]+"${options[@]}"} 'setuptools>=77'
}

# install_clone FOLDER: install this clone, which compiles any kernels that are missing. The libraries that
# this needs must be there already, which spares fetching them again for a build environment.
install_clone() {
    uv_install "$1" --no-deps --no-build-isolation --reinstall-package ecliptic --editable .
}

# once NAME COMMAND...: run it, unless it has succeeded under this name since the dependencies last changed.
once() {
    local stamp=".venv/installed-$1" wanted
    shift
    wanted="$(cat pyproject.toml constraints.txt | cksum) $PWD"
    if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
        "$@"
        echo "$wanted" >"$stamp"
    fi
}

# make_libraries [EXTRA]: make .venv with the libraries in it.
make_libraries() {
    make_venv
    once "libraries-${1:-base}" install_libraries .venv "$@"
}

# make_environment [EXTRA]: make .venv with the libraries and this clone in it.
make_environment() {
    [ -e .venv/installed-clone ] || echo "Installing Ecliptic and its libraries in .venv" >&2
    make_libraries "$@"
    once clone install_clone .venv
}

# make_other_python FOLDER VERSION [PYTHON]: make an environment from PYTHON, or else from conda-forge's.
make_other_python() {
    local folder="$1" version="$2" python="${3:-}"
    if [ -x "$folder/bin/python" ]; then
        return
    elif [ -n "$python" ]; then
        "$python" -m venv "$folder"
    else
        micromamba create --quiet --yes --prefix "$PWD/$folder" --channel conda-forge "python=$version" pip >&2
    fi
}

# make_newer_libraries: .venv/newer, from $NEWER_PYTHON, an installed Python 3.12 to 3.14, or conda-forge's.
make_newer_libraries() {
    local search installed
    make_venv
    search="$(printf '%s:' "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[2-4]*/bin)$PATH"
    installed="$(PATH="$search" .venv/bin/uv python find --system --no-project '>=3.12,<3.15' 2>/dev/null || true)"
    make_other_python .venv/newer 3.13 "${NEWER_PYTHON:-$installed}"
    once newer-libraries install_libraries .venv/newer compression
    once newer-tools uv_install .venv/newer hypothesis pytest pytest-xdist
}

# make_newest_libraries: .venv/newest, from $NEWEST_PYTHON or conda-forge's Python 3.15.
make_newest_libraries() {
    make_venv
    make_other_python .venv/newest 3.15 "${NEWEST_PYTHON:-}"
    once newest-libraries install_libraries .venv/newest build
    once newest-tools uv_install .venv/newest hypothesis mpmath pytest pytest-xdist
}

# prepare_to_test: the settings that every run of the tests shares.
prepare_to_test() {
    # The workers keep every core busy. BLAS's own threads would only spin, in each process that imports numpy.
    export OPENBLAS_NUM_THREADS=1
}
