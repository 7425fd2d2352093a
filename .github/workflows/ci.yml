name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: rust:1-bookworm
      # The link needs /dev/net/tun and user namespaces.
      options: --privileged
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: stable
          cache: false
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: rustup component add clippy rustfmt
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  proofs:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - name: Install Tamarin, Maude and Lean from their releases
        working-directory: ${{ runner.temp }}
        run: |
          # install_release PROGRAM REPOSITORY TAG/ASSET SHA256
          install_release() {
            curl --fail --silent --show-error --location --retry 3 --output archive \
              "https://github.com/$2/releases/download/$3"
            echo "$4  archive" | sha256sum --check
            mkdir "$1"
            case $3 in
              *.zip) unzip -q archive -d "$1" ;;
              *) tar --extract --file archive --directory "$1" ;;
            esac
            # Maude and Lean look for their libraries beside the program, so it stays where it is.
            program=$(find "$PWD/$1" -type f -name "$1" -print -quit)
            chmod +x "$program"
            dirname "$program" >>"$GITHUB_PATH"
          }
          install_release tamarin-prover tamarin-prover/tamarin-prover \
            1.12.0/tamarin-prover-1.12.0-linux64-ubuntu.tar.gz \
            201be06f469e47cff554df6ca93db8366fc2c69d70c61fcbd1370a1074b469c6
          install_release maude maude-lang/Maude \
            Maude3.5.1/Maude-3.5.1-linux-x86_64.zip \
            72ed1ca87e3b3d0dfc6ee1436baf154bf04c45ff97d521bec040c5e8dfc8f92c
          install_release lean leanprover/lean4 \
            v4.33.0/lean-4.33.0-linux.tar.zst \
            4b3fb03c29a1e0a253fb1d11f9bae3725f19a0dc6fc09b3ea16d2c9df3349e2c
      - name: Install ProVerif from its authors' opam package
        run: |
          sudo apt-get update -qq
          # The package depends on GTK 2, for ProVerif's simulator.
          sudo apt-get install -y -qq --no-install-recommends \
            libexpat1-dev libgtk2.0-dev ocaml opam pkg-config
          opam init --yes --no-setup --disable-sandboxing --compiler ocaml-system
          opam install --yes proverif.2.05
          opam var bin >>"$GITHUB_PATH"
      - run: cargo prove --require-all --all

  hax:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      KEMLAB_REQUIRE_ALL: 1
      # Release 0.4.2. hax refuses a hax-lib of any other version, so this moves with Cargo.lock.
      HAX: github:cryspen/hax/5ccf89dd2e996c9f88f2267eaa2a64739c4ca41a
    steps:
      - uses: actions/checkout@v7
      - uses: cachix/install-nix-action@v32
      - uses: cachix/cachix-action@v17
        with:
          name: hax
          skipPush: true
      # The release's archive lacks the engine that writes F*. With no jobs, Nix builds nothing: it
      # takes the binaries from hax's cache, or fails.
      - name: Install hax from its authors' Nix package
        run: |
          nix build --max-jobs 0 --out-link "$RUNNER_TEMP/hax" "$HAX"
          echo "$RUNNER_TEMP/hax/bin" >>"$GITHUB_PATH"
      - run: ci/hax
