name: Test, build and release

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  checks:
    runs-on: ubuntu-latest
    container:
      # Debian 12, because a bundle needs the glibc it was built on. Its Python has a shared library.
      image: &debian python:3.14-bookworm
      options: --shm-size 1g # For Chromium.
    steps:
      - uses: actions/checkout@v7
      # The checkout belongs to the runner's user, and the container runs as root.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-latest
            container: *debian
            program: dist/descentlab/descentlab
          - os: windows-latest
            program: dist/descentlab/descentlab.exe
          - os: macos-latest
            program: dist/Descent Lab.app/Contents/MacOS/descentlab
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    env:
      PROGRAM: ${{ matrix.program }}
    steps:
      - uses: actions/checkout@v7
      - if: runner.os != 'Linux'
        uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: python -m pip install uv==0.14.1
      - if: runner.os != 'Linux'
        run: scripts/test
      - run: scripts/package
      - name: Selftest of the packaged app
        run: |
          if [[ $RUNNER_OS == Linux ]]; then
            source scripts/lib/setup.sh
            need_packages xauth xvfb
            xvfb-run --auto-servernum "$PROGRAM" selftest
          else
            "$PROGRAM" selftest
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: |
            dist/*.tar.xz
            dist/*.deb
            dist/*.zip
          if-no-files-found: error

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [checks, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: downloads
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" downloads/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
