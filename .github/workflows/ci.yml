name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Install OpenMP, which LightGBM needs
        if: runner.os == 'macOS'
        run: brew install libomp
      - run: python run.py test -n auto --dist loadfile -rs

  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python run.py install lint cluster
      - run: .ci/lint

  installer:
    runs-on: windows-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: choco install nsis --yes --no-progress
      - run: python run.py installer
      - name: Test the application, and install, upgrade and uninstall it
        run: |
          $env:PRESSMARK_APPLICATION = 'dist/Pressmark'
          $env:PRESSMARK_INSTALLER = (Get-Item dist/Pressmark-*-setup.exe).FullName
          python run.py test tests/application
      - uses: actions/upload-artifact@v7
        with:
          name: windows-installer
          path: dist/Pressmark-*-setup.exe
          if-no-files-found: error
