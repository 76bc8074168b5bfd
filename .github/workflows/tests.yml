# Runs the tests that open no window, and `ecliptic doctor`, on Linux, Windows and macOS.
#
# This workflow has never been run: it has only been checked with actionlint. Nor has Ecliptic been run on
# Windows or macOS, so a failure there may be the engine's, a test's or this file's.
# `.ci/run` is the full check, with real windows, builds and Wine.
name: tests

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - name: Keep the line endings, since tests compare files byte for byte
        run: git config --global core.autocrlf false

      - uses: actions/checkout@v5

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Install Mesa, glslang and DejaVu on Linux
        if: runner.os == 'Linux'
        run: |
          source scripts/environment.sh
          install_system_packages "${MESA[@]}" "${DESKTOP[@]}"

      # The runner's own OpenGL is 1.1. macOS has a software renderer of its own.
      - name: Install Mesa on Windows
        if: runner.os == 'Windows'
        uses: pyvista/setup-headless-display-action@v3
        with:
          pyvista: false

      - name: Install Ecliptic
        id: install
        run: |
          python -m pip install --constraint constraints.txt --editable ".[test]"
          python -m engine.compiler.kernels.installing --check-bounds

      - name: Check the machine
        run: ecliptic doctor --output "$RUNNER_TEMP/doctor.zip"

      # Where CI is set, a test that would skip fails. Here some must skip: no runner has the model files in
      # ../shared, and only Linux has DejaVu and glslang. So CI is unset, and -rs lists what was skipped.
      - name: Test
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: |
          unset CI
          python -m pytest --numprocesses auto --dist worksteal -m "not long and not window" -rfEs

      - name: Keep the doctor's report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: doctor-${{ matrix.os }}
          path: ${{ runner.temp }}/doctor.zip
          if-no-files-found: ignore
