name: Install Rust and Node
description: Installs the oldest releases that Patchbay supports.

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v7
      with:
        node-version: 20
    # Clippy's warnings are errors, and each release of Rust adds some. So this is Cargo.toml's `rust-version`.
    - shell: bash
      run: |
        rustup toolchain install 1.95.0 --no-self-update --profile minimal --component clippy,rustfmt
        rustup default 1.95.0
