name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  # The sources do not change during a job, so incremental state would only fill the disk.
  CARGO_INCREMENTAL: "0"

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: cargo test --locked --no-fail-fast
      - run: python3 -m pip install maturin==1.17.1
      # Zig links against glibc 2.17, whichever version the image has.
      - name: Build the wheel for Linux
        if: runner.os == 'Linux'
        run: |
          python3 -m pip install ziglang==0.17.1
          maturin build --release --locked --zig --compatibility manylinux2014 --out dist
      - name: Build the wheel for macOS
        if: runner.os == 'macOS'
        run: maturin build --release --locked --out dist
      - name: Install the wheel and check its version
        working-directory: ${{ runner.temp }}
        run: |
          wheels=("$GITHUB_WORKSPACE"/dist/*.whl)
          test "${#wheels[@]}" -eq 1
          python3 -m venv venv
          venv/bin/pip install --no-index "${wheels[0]}"
          diff <(echo "hookhost ${GITHUB_REF_NAME#v}") <(venv/bin/hookhost --version)
      - name: Pack the wheel's binary
        env:
          # Keeps the ._ files of macOS out of the archive.
          COPYFILE_DISABLE: "1"
        run: |
          name=hookhost-$GITHUB_REF_NAME-$(rustc --print host-tuple)
          mkdir -p "$name/completions"
          cp -R "$RUNNER_TEMP/venv/bin/hookhost" README.md LICENSE-* docs "$name"
          for shell in bash zsh fish; do
            "$name/hookhost" completions $shell >"$name/completions/hookhost.$shell"
          done
          tar -czf "dist/$name.tar.gz" "$name"
      # Once only, since the artifacts are merged into one folder.
      - name: Write the schema
        if: strategy.job-index == 0
        run: |
          "$RUNNER_TEMP/venv/bin/hookhost" validate --schema >dist/hookhost.schema.json
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Write the checksums and draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- *.tar.gz *.whl >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*
