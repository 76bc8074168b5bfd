# Sourced by scripts/play, scripts/test and .ci/run, from the repository's root.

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

# make_environment [EXTRAS]: make .venv and install Ecliptic in it, unless that has been done.
make_environment() {
    local python="${PYTHON:-python3}" stamp=".venv/installed-${1:-base}" wanted
    wanted="$(cat pyproject.toml constraints.txt | cksum) $PWD"
    if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
        if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            echo "Ecliptic needs Python 3.11 or later. Name one with PYTHON=..." >&2
            exit 1
        fi
        "$python" -c 'import ensurepip' 2>/dev/null || install_system_packages python3-venv
        echo "Installing Ecliptic and its libraries in .venv" >&2
        [ -x .venv/bin/pip ] || "$python" -m venv .venv
        .venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".${1:+[$1]}" >&2
        echo "$wanted" >"$stamp"
    fi
    export PATH="$PWD/.venv/bin:$PATH"
}

MESA=(libegl1 libgl1 libgl1-mesa-dri libglx-mesa0)
DESKTOP=(xvfb xauth xdotool x11-xkb-utils libxcursor1 libxi6 libxrandr2 libxss1 fonts-dejavu-core glslang-tools)
WINE=(wine wine64 binutils)
