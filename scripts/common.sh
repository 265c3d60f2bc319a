# Shared by the set-up scripts, which run from the top of the checkout.

have() { command -v "$1" >/dev/null 2>&1; }
say() { printf '%s\n' "$*" >&2; }
fail() { say "error: $*"; exit 1; }

# install_system APT_PACKAGES DNF_PACKAGES. Fails, and never asks for a password, where it may not install.
install_system() {
    as_root=""
    if [ "$(id -u)" != 0 ]; then
        have sudo && sudo -n true 2>/dev/null || return 1
        as_root="sudo -n"
    fi
    if have apt-get; then
        say "Installing $1 with apt-get"
        $as_root apt-get -qq update
        $as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends $1 >/dev/null
    elif have dnf; then
        say "Installing $2 with dnf"
        $as_root dnf -q install -y $2
    else
        return 1
    fi
}
