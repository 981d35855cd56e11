#!/usr/bin/env bash
# Makes release/ of what has been built. `./dev package` builds, installs the tools, and runs this.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

linux=x86_64-unknown-linux-gnu
wasm=wasm32-unknown-unknown
version=$(target/release/plimsoll --version | cut -d' ' -f2)
# This stands for every time in a package, so that the same files give the same checksums.
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || echo 0)}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
out=$stage/release
mkdir "$out"

third_party() { target/debug/plimsoll-xtask licenses "$@"; }

# add_licenses FOLDER CRATE TARGET [OPTION...]
add_licenses() {
  install -D --mode=644 LICENSE "$1/LICENSE"
  third_party "${@:2}" >"$1/THIRD-PARTY-LICENSES.txt"
}

# archive FOLDER ENTRY...: prints a tar whose files are root's, and which anyone may read.
archive() {
  tar --create --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner --mode=a+rX,go-w --directory "$@"
}

pack_command() {
  local name=plimsoll-$version-$linux
  local folder=$stage/$name
  install -D target/release/plimsoll "$folder/plimsoll"
  mkdir "$folder/completions"
  "$folder/plimsoll" completions bash >"$folder/completions/plimsoll.bash"
  "$folder/plimsoll" completions zsh >"$folder/completions/_plimsoll"
  "$folder/plimsoll" completions fish >"$folder/completions/plimsoll.fish"
  add_licenses "$folder" plimsoll "$linux"
  archive "$stage" "$name" | gzip --no-name >"$out/$name.tar.gz"
}

pack_policy() {
  cp dist/plimsoll-policy.wasm "$out/plimsoll-policy-$version.wasm"
  third_party plimsoll-policy "$wasm" >"$out/plimsoll-policy-$version.licenses.txt"
}

pack_site() {
  local name=plimsoll-site-$version
  cp -r dist "$stage/$name"
  add_licenses "$stage/$name" plimsoll-web "$wasm" --npm web
  cp "$out/plimsoll-policy-$version.licenses.txt" "$stage/$name/plimsoll-policy.licenses.txt"
  cp packaging/manual-notice.txt "$stage/$name/docs/NOTICE.txt"
  archive "$stage" "$name" | gzip --no-name >"$out/$name.tar.gz"
}

# There is no base image, so this is all that the operator's container holds. Helm is static.
image_files() {
  local root=$1 from=.tools/image
  local sysroot=$from/x86_64-conda-linux-gnu/sysroot
  cp -r packaging/image "$root"
  mkdir "$root/tmp"
  install -D --target-directory "$root/usr/local/bin" target/release/plimsoll-operator "$from/bin/helm"
  install -D --target-directory "$root/lib64" "$from/lib/libgcc_s.so.1" \
    "$sysroot"/lib64/{ld-linux-x86-64.so.2,libc.so.6,libm.so.6,libdl.so.2,libpthread.so.0,librt.so.1,libutil.so.1}
  install -D --mode=644 "$from/ssl/cacert.pem" "$root/etc/ssl/certs/ca-certificates.crt"
  add_licenses "$root/usr/share/licenses/plimsoll" plimsoll-operator "$linux" \
    --conda "$from"/conda-meta/{kubernetes-helm,sysroot_linux-64,libgcc,ca-certificates}-[0-9]*.json
  cp -r "$sysroot/usr/share/licenses/glibc" "$root/usr/share/licenses/"
}

pack_image() {
  local work=$stage/image created digest
  mkdir "$work"
  image_files "$work/root"
  archive "$work/root" etc lib64 tmp usr >"$work/layer.tar"
  digest=$(sha256sum "$work/layer.tar" | cut -d' ' -f1)
  gzip --no-name "$work/layer.tar"
  created=$(date --utc --date="@$SOURCE_DATE_EPOCH" +%FT%TZ)
  sed "s/@VERSION@/$version/; s/@CREATED@/$created/; s/@DIGEST@/$digest/" packaging/image.json >"$work/config.json"
  (
    cd "$work"
    oras push --oci-layout "layout:$version" --annotation "org.opencontainers.image.created=$created" \
      --config config.json:application/vnd.oci.image.config.v1+json \
      layer.tar.gz:application/vnd.oci.image.layer.v1.tar+gzip >/dev/null
  )
  archive "$work/layout" blobs index.json oci-layout >"$out/plimsoll-operator-$version.oci.tar"
}

pack_chart() {
  cp -r operator/chart "$stage/chart"
  cp LICENSE "$stage/chart/"
  find "$stage/chart" -exec touch --date="@$SOURCE_DATE_EPOCH" {} +
  helm package "$stage/chart" --version "$version" --app-version "$version" --destination "$stage/chart" >/dev/null
  mv "$stage/chart/plimsoll-$version.tgz" "$out/plimsoll-chart-$version.tgz"
}

pack_npm() {
  local folder=$stage/npm
  cp -r packaging/npm "$folder"
  node web/scripts/library.js "$folder"
  add_licenses "$folder" plimsoll-web "$wasm"
  (cd "$folder" && npm pkg set "version=$version" && npm pack --loglevel=error >/dev/null)
  mv "$folder/plimsoll-$version.tgz" "$out/plimsoll-npm-$version.tgz"
}

pack_command
pack_policy
pack_site
pack_image
pack_chart
pack_npm
cp LICENSE "$out/"
(cd "$out" && sha256sum -- *) >"$stage/SHA256SUMS"
mv "$stage/SHA256SUMS" "$out/"

rm -rf release
mv "$out" release
du --apparent-size --human-readable release/*
