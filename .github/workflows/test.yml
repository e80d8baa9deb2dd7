name: Test and release

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container:
      image: node:22-bookworm # The tests install Debian's packages, Chromium among them.
      options: --privileged # One mounts a small disk, to fill it.
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 } # Some tests run an earlier release.
      - run: python3 packaging/dev.py test
      - run: python3 packaging/dev.py test-slow

  elsewhere:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: >-
          python packaging/dev.py test -m "not posix"
          tests/base tests/store tests/claude_code
          tests/ideas/test_exchange.py tests/ideas/test_parsing.py tests/ideas/test_phases.py
          tests/interop/test_ideas_json.py tests/interop/test_masked_versions.py
          tests/interop/test_shared_home.py

  installer:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [linux, elsewhere]
    runs-on: windows-latest
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: choco install nsis --no-progress --yes
      - run: python packaging/dev.py installer
      - run: gh release create "$GITHUB_REF_NAME" dist/*.exe dist/*.whl --draft --generate-notes
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
