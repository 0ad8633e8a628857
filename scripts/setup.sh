# Shared by demo and test, which source it from the repository's root.

python=$PWD/.venv/bin/python

can_apt() {
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null
}

apt_update() {
    [ -n "${apt_is_current:-}" ] || apt-get update -qq || true # one dead source shouldn't stop the others
    apt_is_current=yes
}

apt_install() {
    can_apt || return 1
    apt_update
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

pip_install() {
    "$python" -m pip install --quiet --quiet --disable-pip-version-check "$@"
}

make_venv() {
    "$python" -m pip --version >/dev/null 2>&1 && return
    local base=${PYTHON:-python3}
    if ! "$base" -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
        echo "magickcl needs Python 3.10 or newer. Set PYTHON to one." >&2
        return 1
    fi
    # Debian ships venv's pip in a package of its own.
    "$base" -m venv --clear .venv || { apt_install python3-venv && "$base" -m venv --clear .venv; }
}
