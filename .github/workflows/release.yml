name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  linux:
    runs-on: ubuntu-24.04
    # A program needs a glibc as new as the one that it was built on, so this is an older system than the runner's.
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - run: scripts/package
      - name: Install the package
        run: |
          apt-get install --yes ./target/release/bundle/deb/*.deb
          patchbay --version
          patchbay-desktop --version
      - uses: actions/upload-artifact@v7
        with:
          name: linux
          if-no-files-found: error
          path: target/release/bundle/deb/*.deb

  macos:
    runs-on: macos-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/toolchains
      - run: scripts/package
      - name: Check the signatures, the processors and the usage strings
        run: |
          hdiutil attach target/universal-apple-darwin/release/bundle/dmg/*.dmg -mountpoint "$RUNNER_TEMP/image"
          app=$RUNNER_TEMP/image/Patchbay.app
          codesign --verify --deep --strict "$app"
          for program in patchbay patchbay-desktop; do
            lipo "$app/Contents/MacOS/$program" -verify_arch arm64 x86_64
            "$app/Contents/MacOS/$program" --version
          done
          plutil -extract NSAppleEventsUsageDescription raw "$app/Contents/Info.plist"
      - uses: actions/upload-artifact@v7
        with:
          name: macos
          if-no-files-found: error
          path: target/universal-apple-darwin/release/bundle/dmg/*.dmg

  windows:
    runs-on: windows-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/toolchains
      - run: scripts/package
      - name: Install, upgrade and uninstall
        run: |
          tests/setup node
          installers=(target/release/bundle/nsis/*.exe)
          PATCHBAY=target/release/patchbay.exe PATCHBAY_INSTALLER=${installers[0]} node --test tests/installers/windows.mjs
      - uses: actions/upload-artifact@v7
        with:
          name: windows
          if-no-files-found: error
          path: target/release/bundle/nsis/*.exe

  draft:
    needs: [test, linux, macos, windows]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: installers
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes installers/*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
