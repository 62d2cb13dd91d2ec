# The README's two commands, as a user types them. CI is unset, so tests skip what a runner lacks.
name: README

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  commands:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      PYTHON: ${{ matrix.system == 'windows-latest' && 'python' || 'python3' }}
      ACTIVATE: ${{ matrix.system == 'windows-latest' && '.venv/Scripts/activate' || '.venv/bin/activate' }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install, and verify a full adder on a virtual Uno
        run: |
          # shellcheck source=/dev/null
          "$PYTHON" -m venv .venv && . "$ACTIVATE" && pip install . && nnembed verify full-adder --board uno --sim
      - name: Install, and run the tests
        run: |
          unset CI
          # shellcheck source=/dev/null
          "$PYTHON" -m venv .venv && . "$ACTIVATE" && pip install ".[test]" && python -m pytest -n auto
