name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # The sources do not change during a job, so incremental state would only fill the disk.
  CARGO_INCREMENTAL: "0"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: cargo test --locked --no-fail-fast
      # Among these is the only test of the Seatbelt profile. Some need GNU's tools, and may fail.
      - name: Try the tests that macOS ignores
        if: ${{ !cancelled() && runner.os == 'macOS' }}
        continue-on-error: true
        run: cargo test --locked --no-fail-fast --tests -- --ignored

  all-checks:
    runs-on: ubuntu-24.04
    # .ci/run takes up to 90 minutes.
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95.0 --profile minimal --component clippy,rustfmt && rustup default 1.95.0
      # The image has git and make, and .ci/toolchains installs what is not set up here.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Ubuntu 24.04 restricts them, and bubblewrap, the client tests and the soak need them.
      - name: Allow user namespaces
        run: |
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
          unshare --map-root-user --mount --net true
      - run: .ci/run
