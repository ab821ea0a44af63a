#!/bin/sh
# Installs pgvector for the newest PostgreSQL here: the distribution's package if it is 0.8 or later,
# else built from the source package of Debian 13, whose signature apt checks.
set -eu
major=$(ls /usr/lib/postgresql | sort -n | tail -1)
[ ! -f "/usr/share/postgresql/$major/extension/vector.control" ] || exit 0
[ "$(id -u)" = 0 ] || exec sudo sh "$0"

install_packages() {
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

apt-get update -qq
packaged=$(apt-cache show "postgresql-$major-pgvector" 2>/dev/null | sed -n 's/^Version: //p' | head -1)
if dpkg --compare-versions "${packaged:-0}" ge 0.8; then
    install_packages "postgresql-$major-pgvector"
    exit 0
fi

install_packages "postgresql-server-dev-$major" debian-archive-keyring gcc libc6-dev make
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
chmod 755 "$folder"
cd "$folder"
mkdir -p lists/partial source

# The mirror that this system already uses, with lists of its own so that the system's stay as they are.
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -1)
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
echo "deb-src [signed-by=$keyring] ${mirror:-https://deb.debian.org/debian} trixie main" >sources.list
set -- -qq -o "Dir::Etc::SourceList=$folder/sources.list" -o Dir::Etc::SourceParts=- \
    -o "Dir::State::Lists=$folder/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=
apt-get "$@" update
apt-get "$@" source --download-only pgvector
tar -xf pgvector_*.orig.tar.* -C source --strip-components=1
make -s -C source "PG_CONFIG=/usr/lib/postgresql/$major/bin/pg_config" with_llvm=no OPTFLAGS= install
