# The tests that need the corpus, or something else that a plain checkout lacks.
cargo test --workspace --locked --tests -- --ignored
