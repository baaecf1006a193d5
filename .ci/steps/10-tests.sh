# The README's test command, which must not need the corpus.
env -u WAVETALLY_CORPUS cargo test --workspace --locked
