name: Test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: "17", cache: sbt }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11", cache: pip }
      - run: scripts/test

  versions:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        spark: ["3.3", "3.4", "3.5", "3.5-java8", "4.0", "4.1", "4.2", "4.3"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          # The last one becomes the default.
          java-version: |
            8
            17
          cache: sbt
      - uses: actions/setup-python@v5
        with: { python-version: "3.10", cache: pip }
      - run: JAVA8_HOME="$JAVA_HOME_8_X64" scripts/test-versions ${{ matrix.spark }}
