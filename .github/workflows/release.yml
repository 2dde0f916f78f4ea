# On a tag such as v1.2.3: builds, tests and publishes the release. Started by hand, it only builds and tests.
name: release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      TARGETS: x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu armv7-unknown-linux-gnueabihf
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install the tools
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "${TARGETS// /,}"
          sudo apt-get update -qq
          sudo apt-get install -y -qq gcc-aarch64-linux-gnu gcc-arm-linux-gnueabihf libc6-dev-arm64-cross \
            libc6-dev-armhf-cross qemu-user
          "$CONDA/bin/conda" create -q -y -p "$HOME/.cache/moonlet-ci/workflow-linters" --override-channels \
            -c conda-forge actionlint=1.7.12 shellcheck=0.11.0
          # Ubuntu forbids the namespaces that the sandbox and the release's tests use.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Check the tag against the version
        if: github.event_name == 'push'
        run: |
          version=$(cargo pkgid | sed 's/.*[#@]//')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "The tag is $GITHUB_REF_NAME, but Cargo.toml has $version. Correct one of them." >&2
            exit 1
          fi

      - run: cargo test --locked --no-fail-fast

      - run: release/build
        env:
          DEBEMAIL: ${{ github.repository_owner }}@users.noreply.github.com

      - name: Install and run each binary
        run: for target in $TARGETS; do .ci/release "target/$target/release/moonlet"; done

      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: target/dist
          if-no-files-found: error

  # No binary for macOS is published, so the release does not wait for this.
  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --locked --release
      - run: cargo test --locked --no-fail-fast

  # The only job that may write. It runs no dependency's code.
  publish:
    if: github.event_name == 'push'
    needs: linux
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: dist
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tag=$GITHUB_REF_NAME
          release/stamp "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$tag" >dist/install.sh
          options=(--verify-tag --generate-notes --title "moonlet ${tag#v}")
          if [[ $tag = *-* ]]; then options+=(--prerelease); fi
          gh release create "$tag" "${options[@]}" dist/*
