# Installs what tests/platforms needs, on Debian for x86-64. Sourced by test, whose functions it uses.

platforms=$tools/platforms
platform_packages=(wine64 qemu-user libc6-arm64-cross musl)
# Later ones call a function that Wine 8 lacks.
guest_python=3.11

requirements() {
    "$python" -c 'import configparser as c; p = c.ConfigParser(); p.read("setup.cfg")
print(p["options"]["install_requires"].strip())'
}

# Makes a folder anew when the requirements or this file have changed.
platform_tool() {
    local name=$1
    shift
    once "$platforms/$name" "$(requirements | cat - scripts/platforms.sh | cksum)" "$@"
}

# foreign_python CONDA_PLATFORM SITE_PACKAGES PIP_OPTIONS FOLDER
foreign_python() {
    # shellcheck disable=SC2086
    conda_create --platform "$1" "python=$guest_python" "$4" &&
        pip_install_into "$4/$2" --python-version $guest_python $3 --requirement <(requirements)
}

wine_prefix() {
    WINEPREFIX=$1 WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= DISPLAY='' \
        /usr/lib/wine/wine64 wineboot --init >/dev/null 2>&1
}

# NumPy 2.4 needs SSE4.2 itself.
old_numpy() {
    pip_install_into "$1" 'numpy>=2.0,<2.4'
}

oldest_compiler() {
    pip_install_into "$1" "$(oldest_versions | grep ziglang)"
}

# Python and what it depends on, unpacked: less than `debootstrap --variant=minbase`, and quicker.
# Beside it go the wheels that magickcl needs there.
debian_root() {
    local package version
    mkdir -p "$1/packages/partial" "$1/root"
    apt-get install -y -qq --download-only --no-install-recommends -o Debug::NoLocking=true \
        -o APT::Sandbox::User=root -o Dir::State::status=/dev/null -o Dir::Cache::pkgcache= \
        -o Dir::Cache::archives="$1/packages" base-files libstdc++6 python3-venv >/dev/null || return
    # base-files has the links from /lib to /usr/lib.
    for package in "$1"/packages/base-files_*.deb "$1"/packages/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$1/root" || return
    done
    version=$(readlink "$1/root/usr/bin/python3")
    "$python" -m pip download --quiet --disable-pip-version-check --only-binary=:all: \
        --python-version "${version#python}" --dest "$1/root/wheels" --requirement <(requirements)
}

install_pythons() {
    platform_tool windows foreign_python win-64 Lib/site-packages "--platform win_amd64" &&
        platform_tool aarch64 foreign_python linux-aarch64 "lib/python$guest_python/site-packages" \
            "--platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64" &&
        platform_tool old-numpy old_numpy &&
        platform_tool oldest-compiler oldest_compiler
}

install_systems() {
    apt_install "${platform_packages[@]}" && platform_tool wine wine_prefix && platform_tool debian debian_root
}

# Two chains side by side, so that one downloads while the other unpacks.
install_platforms() {
    [ "$(uname -sm)" = "Linux x86_64" ] || return
    local pythons status=0
    install_pythons &
    pythons=$!
    install_systems || status=$?
    wait $pythons && return $status
}
