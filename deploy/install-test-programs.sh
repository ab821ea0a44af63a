#!/bin/sh
# Installs the programs that the whole test suite needs, on Debian or Ubuntu.
set -eu
packages="postgresql pgbouncer redis-server chromium chromium-headless-shell prometheus caddy tesseract-ocr tesseract-ocr-por tesseract-ocr-nld tesseract-ocr-spa"
# It fetches the schema that the queries to Shopify are validated against.
command -v npm >/dev/null || packages="$packages npm"

if ! command -v apt-get >/dev/null; then
    echo "This needs apt-get. Install these yourself, and pgvector: $packages" >&2
    exit 1
fi
[ "$(id -u)" = 0 ] || exec sudo sh "$0"

missing=""
for package in $packages; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q "ok installed" || missing="$missing $package"
done
if [ -n "$missing" ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
fi
sh "$(dirname "$0")/install-pgvector.sh"
