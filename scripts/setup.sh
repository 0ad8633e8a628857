# Shared by demo and test, which source it from the repository's root.

python=$PWD/.venv/bin/python

can_apt() {
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null
}

apt_install() {
    can_apt || return 1
    apt-get update -qq || true # one dead source shouldn't stop the others
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

pip_install() {
    "$python" -m pip install --quiet --disable-pip-version-check "$@"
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

doctor() {
    "$python" -c 'from magickcl.cli.doctor import doctor; raise SystemExit(doctor())'
}

# Runs the installation that doctor names, until a device works. One mend may uncover another fault.
ensure_device() {
    local report mend tried=
    until report=$(doctor); do
        mend=$(sed -n 's/^To mend this, run: //p' <<<"$report")
        if [ -z "$mend" ] || [[ $mend == sudo* || $mend == export* || $mend == conda* || $tried == *"$mend"* ]]; then
            echo "$report" >&2
            return 1
        fi
        echo "No OpenCL device works yet. Running: $mend"
        tried+=$mend
        bash -c "$mend" || true
    done
    echo "$report"
}
